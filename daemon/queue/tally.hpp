#pragma once

#include <algorithm>

#include "spool/format.hpp"

namespace spillway {

// Which lines are still pending, when the oldest may be dropped while an attempt has them in hand. Each
// change returns the stretch that has newly expired, so that every line is counted exactly once.
//
//     settled | leased      | dropped | waiting
//           head       lease_end    floor      tail
class Tally {
 public:
  struct Stretch {
    LineNumber first = 0;
    std::uint64_t lines = 0;
  };

  explicit Tally(Position position) : head_(position.committed), lease_end_(head_), tail_(position.tail) {}

  LineNumber head() const { return head_; }
  LineNumber tail() const { return tail_; }
  std::uint64_t pending() const { return tail_ - head_ - between(lease_end_, floor_).lines; }

  void append(std::uint64_t lines) { tail_ += lines; }

  // The lines before `floor` are no longer stored.
  Stretch drop_before(LineNumber floor) {
    const LineNumber first_kept = std::max(floor_, lease_end_);
    floor_ = std::clamp(floor, floor_, tail_);
    step_over_dropped();
    return between(first_kept, floor_);
  }

  // The lines from the head up to `end` do not expire until the lease is changed.
  Stretch lease(LineNumber end) {
    end = std::max(end, head_);  // An empty lease does not hold the head back.
    const Stretch released = between(end, std::min(lease_end_, floor_));
    lease_end_ = end;
    step_over_dropped();
    return released;
  }

  // The caller has accounted for the lines from the head up to `end`. Ends the lease.
  Stretch settle(LineNumber end) {
    head_ = end;
    return lease(end);
  }

 private:
  static Stretch between(LineNumber first, LineNumber end) { return {first, end - std::min(first, end)}; }

  void step_over_dropped() {
    const bool has_lease = lease_end_ > head_;
    if (!has_lease && floor_ > head_) head_ = lease_end_ = floor_;
  }

  LineNumber head_;
  LineNumber lease_end_;
  LineNumber floor_ = 0;
  LineNumber tail_;
};

}  // namespace spillway
