#pragma once

#include <algorithm>
#include <utility>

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
  std::uint64_t pending() const { return tail_ - head_ - expired_ahead_; }

  void append(std::uint64_t lines) { tail_ += lines; }

  // The lines before `floor` are no longer stored.
  Stretch drop_before(LineNumber floor) {
    floor_ = std::clamp(floor, floor_, tail_);
    return expire();
  }

  // The lines from the head up to `end` do not expire until the lease is changed.
  Stretch lease(LineNumber end) {
    lease_end_ = end;
    return expire();
  }

  // The caller has accounted for the lines from the head up to `end`. Ends the lease.
  Stretch settle(LineNumber end) {
    head_ = end;
    return lease(end);
  }

 private:
  Stretch expire() {
    const std::uint64_t gone = floor_ - std::min(floor_, lease_end_);
    const Stretch fresh{lease_end_ + expired_ahead_, gone - expired_ahead_};
    expired_ahead_ = gone;
    if (lease_end_ == head_) lease_end_ = head_ += std::exchange(expired_ahead_, 0);
    return fresh;
  }

  LineNumber head_;
  LineNumber lease_end_;
  LineNumber floor_ = 0;
  LineNumber tail_;
  std::uint64_t expired_ahead_ = 0;  // Counted, but beyond the head.
};

}  // namespace spillway
