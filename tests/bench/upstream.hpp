#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "bench/time.hpp"

namespace spillway::bench {

// A keep-alive HTTP server on loopback that counts what it is sent (see count_records) and answers 204.
// It runs on one thread, on the core of the thread that makes it.
class CountingUpstream {
 public:
  // A held upstream leaves requests unanswered until `release`. Unlike refusing them, that builds a
  // backlog without starting the relay's retry delays.
  explicit CountingUpstream(bool held = false);
  ~CountingUpstream();

  std::string url() const;
  void release();

  // Throws once a body could not be decoded.
  std::uint64_t records() const;
  // When the count first reached `records`, which it must have done.
  Clock::time_point time_of(std::uint64_t records) const;

 private:
  struct Server;
  std::unique_ptr<Server> server_;
};

}  // namespace spillway::bench
