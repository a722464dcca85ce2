#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "bench/corpus.hpp"
#include "bench/time.hpp"
#include "support/fake_upstream.hpp"

namespace spillway::bench {

struct Work {
  std::size_t lines = 0;
  // Requests that the server has not answered yet, this one included.
  std::size_t requests = 0;
  // Until it has answered the last of the others.
  Seconds busy_for{};
};

// How long the server takes over a request. With no time, it answers 429 and stores nothing.
using Pace = std::function<std::optional<Seconds>(const Work&)>;

inline std::optional<Seconds> at_once(const Work& /*work*/) {
  return 0s;
}

// A server for host metrics that serves any number of connections at its own pace, and knows each line.
// A line counts as stored from the time of its answer.
class PacedServer {
 public:
  // It refuses connections until `start`.
  PacedServer(const LineStream& stream, Pace pace);

  void start() { upstream_.start(); }
  std::string authority() const { return upstream_.authority(); }
  std::string url() const { return upstream_.url(); }

  // These include the requests that are not answered yet. They throw once a foreign line has come.
  std::uint64_t distinct_lines() const;
  double percent_repeated() const;

  // When each line of the stream was first stored; `never` for a gap.
  std::vector<Clock::time_point> times_stored() const;
  static constexpr Clock::time_point never = Clock::time_point::max();

  // Throws if nothing new comes for two minutes, which is longer than the longest retry delay and timeout.
  void await_lines(std::uint64_t count) const;

 private:
  test::Answer serve(const test::Request& request);
  void store(std::uint64_t number, Clock::time_point time);

  const LineStream& stream_;
  Pace pace_;
  std::vector<Clock::time_point> answers_due_;

  mutable std::mutex mutex_;  // Guards the four below.
  std::vector<Clock::time_point> times_stored_;
  std::uint64_t distinct_ = 0;
  std::uint64_t repeated_ = 0;
  std::exception_ptr failure_;

  test::FakeUpstream upstream_{{.up = false, .record = false}};
};

}  // namespace spillway::bench
