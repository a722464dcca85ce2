#pragma once

#include "queue/batch_lines.hpp"
#include "queue/refusal.hpp"
#include "writer/match.hpp"

namespace spillway {

// Tells the refused lines of a batch from the others, in as few requests as it can. It holds the parts that
// are still to be sent, and the verdicts so far. It has no clock, lock or I/O.
//
// The *words* are the text of the server's refusal, and its *number* is the count of refused lines in that
// text, as in "dropped=40". A refused part is dealt with in the first of these ways that applies:
//
//   the words name lines for certain       reject those, and send the rest again
//   the server's number covers the part    reject it
//   the words point to suspects            send the rest. If that is stored, and the server's number covers
//                                          the suspects, reject them; otherwise send them by themselves
//   the rest was stored                    halve if few are refused; otherwise go by the server's number
//   nothing was stored                     halve within the budget; reject what is left over
class Search {
 public:
  explicit Search(LineSet lines);

  bool is_over() const { return parts_.empty(); }
  // The lines to send next.
  const LineSet& part() const { return parts_.back().lines; }
  // Those of all parts.
  LineSet unsent() const;
  // Those that are known to be stored, and are not settled yet.
  LineSet stored() const;
  // How often the body holds each of its lines.
  int copies() const { return is_repeating() ? copies_ : 1; }
  std::string_view body(BatchLines& text) const { return text.join(part(), copies()); }

  void written();
  void refused(const Answer& answer, BatchLines& text, Matcher& matcher);
  // Whether refused() would send fewer lines, rather than reject the part, if the answer points to none.
  bool may_narrow() const;
  void narrow_to(std::uint64_t lines);
  void give_up(Reason reason, const Answer& answer);

  // The lines before `end` that are dealt with, and their refusals, which it reports only once.
  Settlement take_settlement(LineNumber end);

 private:
  struct Part {
    enum class Origin {
      in_order,  // Every later line that it could overwrite is sent after it.
      suspects,
      shard,   // Its lines go to one shard, so the server's number covers them all.
      repeat,  // Its lines have their verdicts, and go once more so that the newest values win.
    };

    LineSet lines;
    Origin origin = Origin::in_order;
    unsigned rounds = 0;  // How often lines were taken out of it, or of the part that it came from.
  };

  // Set aside while the rest of their part is sent.
  struct Suspects {
    Refusal refusal;
    std::size_t cause = 0;     // Its index in Cause.
    std::uint64_t proven = 0;  // At least this many are refused, if the rest is stored.
  };

  bool is_repeating() const { return parts_.back().origin == Part::Origin::repeat; }
  void reject_matches(const Answer& answer, const Match& match);
  void set_aside(const Answer& answer, const Match& match);
  void queue_suspects();
  void go_by_number(const Answer& answer, BatchLines& text);
  void reject_part(const Answer& answer, std::optional<std::uint64_t> unsure_count = std::nullopt);
  void note_stored();
  void finish_part();
  void earn(std::uint64_t lines);

  // Each refused request is paid for from the budget, and each line that gets its verdict pays a little back.
  // So a search that gets somewhere goes on, and one that does not ends.
  static constexpr std::int64_t request_cost = 2;
  static constexpr std::int64_t full_budget = 100 * request_cost;

  LineSet unsettled_;
  std::vector<Part> parts_;  // The next is last.
  std::optional<Suspects> suspects_;
  std::vector<Refusal> refusals_;
  std::int64_t budget_ = full_budget;
  // If not 0, an older value may have overwritten a newer one, and the search ends by sending this many
  // copies of the lines that were not rejected.
  int copies_ = 0;
};

}  // namespace spillway
