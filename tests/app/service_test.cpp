#include <doctest/doctest.h>

#include "app/liveness_probe.hpp"
#include "app/shutdown.hpp"

namespace spillway {
namespace {

struct StoppedLoop final : Executor {
  void post(std::function<void()> task) override { is_turning ? task() : tasks.push_back(std::move(task)); }

  bool is_turning = true;
  std::vector<std::function<void()>> tasks;
};

TEST_CASE("a loop does not count as alive while it does not turn, and is asked only once meanwhile") {
  StoppedLoop loop;
  LivenessProbe probe(loop, 1ms);
  CHECK(probe.is_alive());

  loop.is_turning = false;
  for (int asked = 0; asked < 3; ++asked) CHECK_FALSE(probe.is_alive());
  REQUIRE(loop.tasks.size() == 1);

  loop.is_turning = true;
  loop.tasks.front()();
  CHECK(probe.is_alive());
}

TEST_CASE("the steps of a stop come in order, and end within the longest shutdown_ms") {
  const Instant began = Instant() + 1h;
  for (const Millis longest : {0ms, 500ms, 5000ms, 600'000ms}) {
    CAPTURE(longest.count());
    const StopSchedule schedule(began, longest);
    const std::array steps{began,
                           schedule.reading_ends,
                           schedule.all_sending_ends,
                           schedule.closing_ends,
                           schedule.process_ends,
                           began + std::max(longest, 500ms)};
    CHECK((std::ranges::adjacent_find(steps, std::greater_equal()) == steps.end()));
  }
}

TEST_CASE("a database's time to send begins when reading has ended") {
  const StopSchedule schedule(Instant(), 5s);
  CHECK((schedule.sending_ends(schedule.reading_ends, 300ms) == schedule.reading_ends + 300ms));
  CHECK((schedule.sending_ends(schedule.reading_ends, 5s) == schedule.all_sending_ends));
}

}  // namespace
}  // namespace spillway
