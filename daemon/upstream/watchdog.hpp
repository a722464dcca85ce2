#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "base/posix.hpp"
#include "base/time.hpp"

namespace spillway {

// Ends a request that takes too long or draws an endless answer, by shutting its socket down. cpp-httplib
// limits only each single wait, keeps any number of headers, and blocks in stop() while it connects.
class Watchdog {
 public:
  enum class Cut { none, out_of_time, answer_too_large };

  explicit Watchdog(std::uint64_t max_answer_bytes) : max_answer_bytes_(max_answer_bytes) {}
  ~Watchdog();

  // Called with each new socket, before it connects.
  void guard(int socket);
  void release_socket();

  void start(Instant deadline);
  Cut stop();

  // Also cuts off later requests, from this time on. Any thread may call it.
  void set_last_moment(Instant moment);

 private:
  void watch();
  Cut inspect(Instant now);

  const std::uint64_t max_answer_bytes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Descriptor socket_;  // A duplicate, so that its number cannot pass to another file.
  bool running_ = false;
  Cut cut_ = Cut::none;
  std::optional<std::uint64_t> bytes_at_first_look_;
  bool closing_ = false;
  Instant deadline_;
  Instant last_moment_ = Instant::max();
  Instant wakes_at_ = Instant::max();
  std::thread thread_;  // Made for the first request.
};

}  // namespace spillway
