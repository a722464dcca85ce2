#pragma once

#include <atomic>

#include "watch/tap.hpp"

namespace httplib {
class DataSink;
}

// The calls that look at lines as they pass. They block, until the client has gone or the stop at most.
namespace spillway {

inline constexpr std::chrono::seconds usual_top_duration = 5s;
inline constexpr std::chrono::seconds max_top_duration = 60s;

// The client of an answer that is streamed.
struct StreamClient {
  // False once it has gone.
  bool await_writable() const;

  httplib::DataSink& sink;
  Millis write_timeout;  // The server's.
  const std::atomic<bool>& stop;
};

// Its status has gone out by the time that it can fail, so only the body can hold the error.
void write_top(Watchers& watchers, std::chrono::seconds duration, const StreamClient& client);

// It watches from its birth, so a client that has the head of the answer misses no later line.
class TapCall {
 public:
  TapCall(Watchers& watchers, const std::vector<std::string>& measurements);
  TapCall(const TapCall&) = delete;
  ~TapCall();

  void write_to(const StreamClient& client);

 private:
  Watchers& watchers_;
  const std::shared_ptr<Tap> tap_;
};

}  // namespace spillway
