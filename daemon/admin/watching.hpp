#pragma once

#include <atomic>

#include "admin/actions.hpp"
#include "watch/tap.hpp"

namespace httplib {
class DataSink;
}

// The calls that look at lines as they pass. Both block, until the stop at most.
namespace spillway {

inline constexpr std::chrono::seconds usual_top_duration = 5s;
inline constexpr std::chrono::seconds max_top_duration = 60s;

AdminReply top_measurements(Watchers& watchers, std::chrono::seconds duration, const std::atomic<bool>& stop);

// It watches from its birth, so a client that has the head of the answer misses no later line.
class TapCall {
 public:
  TapCall(Watchers& watchers, const std::vector<std::string>& measurements);
  TapCall(const TapCall&) = delete;
  ~TapCall();

  // Until the client has gone. `write_timeout` is the server's.
  void write_to(httplib::DataSink& client, Millis write_timeout, const std::atomic<bool>& stop);

 private:
  Watchers& watchers_;
  const std::shared_ptr<Tap> tap_;
};

}  // namespace spillway
