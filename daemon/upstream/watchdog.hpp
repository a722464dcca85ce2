#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/posix.hpp"
#include "base/time.hpp"

namespace spillway {

// Ends a request that has run out of time by shutting its socket down, which works in every phase from
// connecting on. cpp-httplib limits only each single wait, and its stop() blocks while it connects.
class Watchdog {
 public:
  ~Watchdog();

  // Called with each new socket, before it connects.
  void guard(int socket);
  void release_socket();

  void start(Instant deadline);
  // True if the request was cut off.
  bool stop();

  // Also cuts off later requests, from this time on. Any thread may call it.
  void set_last_moment(Instant moment);

 private:
  void watch();

  std::mutex mutex_;
  std::condition_variable changed_;
  Descriptor socket_;  // A duplicate, so that its number cannot pass to another file.
  bool running_ = false;
  bool fired_ = false;
  bool closing_ = false;
  Instant deadline_;
  Instant last_moment_ = Instant::max();
  Instant wakes_at_ = Instant::max();
  std::thread thread_;  // Made for the first request.
};

}  // namespace spillway
