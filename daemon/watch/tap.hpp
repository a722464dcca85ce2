#pragma once

#include <condition_variable>
#include <mutex>

#include "base/byte_buffer.hpp"
#include "base/time.hpp"
#include "base/units.hpp"
#include "protocol/line_filter.hpp"
#include "watch/watchers.hpp"

namespace spillway {

// Copies the lines of some measurements for one reader on another thread. A reader that falls behind misses
// lines, and delays nobody.
class Tap final : public Watcher {
 public:
  static constexpr std::size_t max_unread_bytes = 2_MiB;

  explicit Tap(Patterns measurements) : measurements_(std::move(measurements)) {}

  void observe(const Line& line, const Peer& sender) override;

  // The lines since the last call, and after them a comment if some were missed. It waits up to `patience`
  // for enough of them to be worth a write. The text is valid until the next call.
  std::string_view read(Millis patience);

 private:
  static constexpr std::size_t worth_a_wake_up = 128_KiB;

  const Patterns measurements_;
  ByteBuffer being_read_;

  std::mutex mutex_;  // Guards what follows.
  std::condition_variable has_enough_;
  ByteBuffer unread_;
  std::uint64_t missed_ = 0;
};

}  // namespace spillway
