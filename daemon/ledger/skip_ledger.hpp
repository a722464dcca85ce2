#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <deque>
#include <string>
#include <string_view>

#include "base/time.hpp"

namespace spillway {

// Decides whether a skip is new, and whether it is worth a log line. It has no clock, lock or I/O.
class SkipLedger {
 public:
  using Key = std::uint64_t;

  struct Verdict {
    enum class Kind { duplicate, log, count };
    Kind kind = Kind::count;
    std::uint64_t held = 0;  // With `log`: the reader's skips that were only counted since its last one.

    bool operator==(const Verdict&) const = default;
  };

  // A source of skips that gets one log line in each window, such as "metrics rejected".
  struct Reader {
    std::string name;
    Instant last_logged;
    std::uint64_t held = 0;
  };

  // Both tables hold at most `max` entries, at least 1, and forget the first inserted.
  SkipLedger(std::size_t max, Millis window);
  SkipLedger(SkipLedger&&) = default;
  SkipLedger& operator=(SkipLedger&&) = default;

  Verdict observe(Key skip, std::string_view reader, Instant now);

  std::size_t size() const { return skips_.size(); }
  std::size_t max() const { return max_; }
  Millis window() const { return window_; }
  const std::deque<Reader>& readers() const { return readers_; }

 private:
  std::size_t max_;
  Millis window_;
  boost::unordered_flat_set<Key> skips_;
  std::deque<Key> skips_in_order_;
  std::deque<Reader> readers_;
  boost::unordered_flat_map<std::string_view, Reader*> readers_by_name_;  // Points into readers_.
};

}  // namespace spillway
