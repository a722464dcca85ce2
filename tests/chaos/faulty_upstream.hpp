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
  down,
  hang,
  reset,
  commit_then_hang,
  commit_then_reset,
  crash,
  busy,
  throttle,
  unauthorized,
  too_large
};

/// An InfluxDB 1.x that goes through spells of faults, and tells the judge what it saw and stored.
/// At all times it refuses the conflicting and the unparsable lines with a partial write.
class FaultyUpstream {
 public:
  FaultyUpstream(Judge& judge, Dice dice);

  std::string url() const { return server_.url(); }

  /// Starts another spell if the present one is over.
  void tick();
  void heal() { begin(Fault::none); }

  /// How often each answer was given. Ends the service.
  std::map<std::string, std::size_t> finish();

 private:
  void begin(Fault fault);
  Answer serve(const Request& request);
  Fault fault_for(const Request& request, const std::string& database);
  Answer commit(const std::string& database, const std::vector<std::string_view>& lines);

  Judge& judge_;
  Dice spell_dice_;
  std::chrono::steady_clock::time_point spell_end_;
  std::atomic<Fault> fault_ = Fault::none;

  // These belong to the server's thread.
  Dice request_dice_;
  std::map<std::string, std::size_t> newest_connection_;
  std::map<std::string, std::size_t> answers_;

  FakeUpstream server_{{.record = false}};
};

}  // namespace spillway::test::chaos
