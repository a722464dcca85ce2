#pragma once

#include <algorithm>
#include <limits>

#include "base/time.hpp"
#include "base/units.hpp"

namespace spillway {

// How large a request this server, and the way to it, can take. It has no clock, lock or I/O.
class RequestSize {
 public:
  // No server minds the size of this.
  static constexpr std::size_t small = 4_KiB;

  std::size_t limit() const { return std::min(limit_, configured_); }
  void configure(std::size_t max_batch_bytes) { configured_ = max_batch_bytes; }

  void too_large(std::size_t bytes) { limit_ = std::max<std::size_t>(bytes / 2, 1); }

  // One or two such answers may be chance, so it takes three in a row to halve the size.
  void overloaded(std::size_t bytes) {
    if (++overloads_in_a_row_ >= 3 && bytes > small) limit_ = bytes / 2;
  }

  // The link takes this many bytes of lines in a second.
  void link_carries(double bytes_per_second) {
    limit_ = std::max(static_cast<std::size_t>(bytes_per_second * comfortable_time.count()), 1_KiB);
  }

  void written(std::size_t bytes, Clock::duration took) {
    overloads_in_a_row_ = 0;
    if (bytes > limit_ / 2 && took < comfortable_time) limit_ += limit_ / 8 + 1;
  }

 private:
  static constexpr std::chrono::duration<double> comfortable_time = 5s;

  std::size_t configured_ = std::numeric_limits<std::size_t>::max();
  std::size_t limit_ = std::numeric_limits<std::size_t>::max();
  unsigned overloads_in_a_row_ = 0;
};

}  // namespace spillway
