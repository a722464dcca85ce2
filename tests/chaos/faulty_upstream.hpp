#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <string>

#include "chaos/dice.hpp"
#include "chaos/judge.hpp"
#include "support/fake_upstream.hpp"

namespace spillway::test::chaos {

enum class Fault {
  none,
  slow,  ///< Every request succeeds after a while, so concurrent ones are committed in any order.
  down,
  hang,
  reset,
  commit_then_hang,
  commit_then_reset,
  crash,
  busy,
  throttle,
  unauthorized,
  web_page,
  too_large
};

struct ServiceRecord {
  /// How often each answer was given.
  std::map<std::string, std::size_t> answers;
  /// Requests that were open together with another for the same database.
  std::size_t overlapped = 0;
  /// Those of them that were served after one that came later.
  std::size_t overtaken = 0;
};

/// An InfluxDB 1.x that goes through spells of faults, and tells the judge what it saw and stored.
/// At all times it refuses the flawed lines with a partial write. It never commits a request that its
/// client has abandoned, since no client could keep order against that.
class FaultyUpstream {
 public:
  FaultyUpstream(Judge& judge, Dice dice);

  std::string url() const { return server_.url(); }

  /// Starts another spell if the present one is over.
  void tick();
  void heal() { begin(Fault::none); }

  /// Ends the service.
  ServiceRecord finish();

 private:
  void begin(Fault fault);
  Answer serve(const Request& request);
  std::chrono::milliseconds queueing_time();
  void note_overlap(const Request& request, const std::string& database);
  Fault fault_for(const Request& request);
  Answer commit(const std::string& database, const std::vector<std::string_view>& lines);

  struct Timeline {
    std::chrono::steady_clock::time_point latest_arrival;
    std::chrono::steady_clock::time_point latest_service;
  };

  Judge& judge_;
  Dice spell_dice_;
  std::chrono::steady_clock::time_point spell_end_;
  std::atomic<Fault> fault_ = Fault::none;

  // These belong to the server's thread.
  Dice request_dice_;
  std::map<std::string, Timeline> timelines_;
  ServiceRecord record_;

  FakeUpstream server_{
      {.record = false, .queueing_time = [this](const Request&) { return queueing_time(); }}};
};

}  // namespace spillway::test::chaos
