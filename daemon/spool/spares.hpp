#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "spool/format.hpp"

namespace spillway {

// Delivered segments whose files are kept for reuse, because writing over cached pages is much cheaper than
// making new ones. They go oldest first, so the files on disk are always an unbroken run of the log.
class Spares {
 public:
  Spares() { starts_.fill(Instant::min()); }

  void add(const Segment& segment) { segments_.push_back(segment); }

  // For a segment that starts now.
  std::optional<Segment> take_for_reuse(Instant now) {
    *std::ranges::min_element(starts_) = now;
    const std::optional<Segment> spare = holds_packed() ? std::nullopt : take_beyond(0);
    reused_bytes_ = spare ? spare->bytes : 0;
    return spare;
  }
  // How large the newest segment's file was when that segment started.
  std::uint64_t reused_bytes() const { return reused_bytes_; }

  // As many as the last second has used. So all databases together keep no more than a second of input.
  std::size_t worth_keeping(Instant now) const {
    return std::ranges::count_if(starts_, [&](Instant start) { return start > now - 1s; });
  }

  // The oldest, if there are more than `keep`. A packed file is not worth keeping, and takes the older ones
  // along.
  std::optional<Segment> take_beyond(std::size_t keep) {
    if (segments_.size() <= keep && !holds_packed()) return std::nullopt;
    const Segment oldest = segments_.front();
    segments_.erase(segments_.begin());
    return oldest;
  }

 private:
  bool holds_packed() const { return std::ranges::any_of(segments_, &Segment::packed); }

  std::vector<Segment> segments_;
  std::array<Instant, 8> starts_;  // Of the latest segments.
  std::uint64_t reused_bytes_ = 0;
};

}  // namespace spillway
