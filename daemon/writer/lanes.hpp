#pragma once

#include "queue/queue.hpp"
#include "writer/batches.hpp"
#include "writer/concurrency.hpp"
#include "writer/fresh_lane.hpp"

namespace spillway {

// Decides which lines get the next request: the head, the backlog behind it, or fresh lines. It counts the
// requests in flight, and learns from their answers. It has no clock, lock or I/O.
class Lanes {
 public:
  struct View {
    Instant now;
    const Queue::Backlog& backlog;
    const Batches& batches;
    std::uint64_t full_batch_lines = 1;
  };
  enum class Head {
    due,      // It is time to send it.
    not_due,  // It waits for its timer.
    failing,  // It waits for its retry, or is at it.
    busy,
  };

  struct Choice {
    Batch::Lane lane = Batch::Lane::head;
    LineRange lines;  // Of the lanes that send ahead.
  };
  // Nothing is to be sent until an answer comes, this time does, or the queue's tail is here.
  struct Wait {
    Instant time = Instant::max();
    LineNumber tail = std::numeric_limits<LineNumber>::max();
  };

  explicit Lanes(const DatabaseConfig& config) { configure(config); }
  void configure(const DatabaseConfig& config);

  std::variant<Choice, Wait> choose(const View& view, Head head);
  // These lines of a choice have been read from the queue.
  void loaded(Batch::Lane lane, LineRange lines, Instant now);

  unsigned in_flight() const { return in_flight_; }
  bool is_sending_ahead() const { return concurrency_.limit() > 1 || fresh_.is_open(); }
  void sent(Batch& batch, Instant now);
  void uploading(double lines_per_second);
  // `lines`: about how many the request held.
  void answered(const Batch& batch, Outcome outcome, std::uint64_t lines, const View& view);

 private:
  std::variant<Choice, Wait> choose_fresh(const View& view);
  std::variant<Choice, Wait> choose_backlog(const View& view) const;

  Concurrency concurrency_{1};
  FreshLane fresh_;
  Millis fresh_interval_{};
  LineNumber backlog_next_ = 0;  // The lines before this that have no batch are left to the head.
  Batch::Lane last_loaded_ = Batch::Lane::head;
  unsigned in_flight_ = 0;
  unsigned fresh_in_flight_ = 0;
  Instant last_full_at_;       // When the limit of requests in flight was last reached.
  Instant others_sent_at_;     // When the head or the backlog last sent a request.
  bool link_is_slow_ = false;  // The server is taking a body, but slowly.
};

}  // namespace spillway
