#pragma once

#include <cassert>

#include "queue/line_set.hpp"

namespace spillway {

// Which lines of a queue are pending. The oldest may be dropped from the spool at any time, but those that
// the writer *holds*, because a request has them, stay pending until it settles or releases them. Each change
// returns the lines that have newly expired, so that every line is counted exactly once.
class Account {
 public:
  explicit Account(Position position) : pending_({position.committed, position.tail}), tail_(position.tail) {}

  LineNumber head() const { return pending_.empty() ? tail_ : pending_.front(); }
  LineNumber tail() const { return tail_; }
  std::uint64_t pending() const { return pending_.size(); }
  LineSet pending_before(LineNumber end) const { return pending_.common_with(LineSet({0, end})); }
  LineNumber first_stored() const { return std::max(head(), dropped_before_); }

  void append(std::uint64_t lines) {
    pending_.add(LineRange{tail_, tail_ + lines});
    tail_ += lines;
  }

  // The lines before this one are no longer stored.
  LineSet drop_before(LineNumber line) {
    dropped_before_ = std::clamp(line, dropped_before_, tail_);
    if (head() >= dropped_before_) return {};
    LineSet expired = pending_.without(LineSet({dropped_before_, tail_})).without(held_);
    pending_ = pending_.without(expired);
    return expired;
  }

  void hold(LineRange lines) {
    assert(lines.empty() || lines.first >= first_stored());
    held_.add(lines);
  }

  LineSet release(const LineSet& lines) {
    held_ = held_.without(lines);
    return drop_before(dropped_before_);
  }

  // The caller accounts for the lines before `end`. Returns how many of them were pending.
  std::uint64_t settle_before(LineNumber end) {
    const std::uint64_t before = pending();
    const LineSet settled({0, end});
    pending_ = pending_.without(settled);
    held_ = held_.without(settled);
    return before - pending();
  }

 private:
  LineSet pending_;
  LineSet held_;  // Among the pending.
  LineNumber dropped_before_ = 0;
  LineNumber tail_;
};

}  // namespace spillway
