#pragma once

#include <limits>
#include <optional>

#include "ledger/reason.hpp"
#include "writer/parts.hpp"

namespace spillway {

// Lines that were given up on for one cause.
struct Refusal {
  Reason reason = Reason::rejected;
  int status = 0;
  std::string detail;
  bool exact = true;  // False if only some of them are at fault, and the others were stored.
  std::vector<Parts::Line> lines;
};

// Gets one batch to the server: last answer in, next request out. It has no clock, lock or I/O.
class Delivery {
 public:
  // What outlasts one Delivery.
  struct History {
    std::size_t max_request_bytes = std::numeric_limits<std::size_t>::max();
    unsigned crashes = 0;            // Of this batch.
    unsigned cut_offs = 0;           // In a row.
    unsigned unexplained_lines = 0;  // Refused in a row for no known cause, in batches too small to probe.
  };

  enum class Step { send, done, retry_later, misconfigured };

  // Finding a few bad lines among 50,000 takes this many requests.
  static constexpr unsigned narrowing_budget = 100;
  // A fault is pinned on the set-up, or on a line, by this many tries.
  static constexpr unsigned tries = 3;

  Delivery(std::string_view text, std::size_t lines, History& history)
      : parts_(text, lines), history_(history) {}

  // The body to send now. Valid until answered().
  std::string_view request();
  Step answered(const Answer& answer);

  // Refuses all that is not yet done.
  void give_up(Reason reason, const Answer& answer);

  // Whether more lines would help to tell what is at fault.
  bool wants_more_lines() const { return wants_more_lines_; }

  struct Progress {
    std::size_t lines = 0;  // The front of the batch that is done.
    // What has joined that front since the last call.
    std::size_t new_bytes = 0;
    std::vector<Refusal> refusals;
  };
  Progress take_progress();

 private:
  Step part_answered(const Answer& answer);
  Step refused(const Answer& answer);
  Step too_large(const Answer& answer);
  Step crashed(const Answer& answer);
  Step cut_off();
  Step probe_answered(const Answer& answer);
  Step witness_answered(const Answer& answer);

  void written();
  void halve() { parts_.narrow_to(parts_.size() / 2); }
  void reject(const Answer& answer, std::string detail, std::vector<Parts::Line> lines, bool exact = true);
  void close_in_on_refused_lines(const Answer& answer);
  void reject_named(const Answer& answer);

  Parts parts_;
  History& history_;
  std::size_t request_bytes_ = 0;
  std::size_t reported_bytes_ = 0;
  std::vector<Refusal> refusals_;
  bool wants_more_lines_ = false;

  // Refusals that do not say where the fault is.
  unsigned budget_ = narrowing_budget;
  bool resent_without_named_ = false;

  // Refusals that do not say that the data is at fault are believed for a while after any success.
  unsigned credit_ = 0;
  std::optional<unsigned> probe_;

  // A line that draws 500s is to blame only if another line, the witness, gets through in between.
  std::string_view witness_;
  unsigned failed_witnesses_ = 0;
  unsigned strikes_ = 0;
  bool witnessed_ = true;
};

}  // namespace spillway
