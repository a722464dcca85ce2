#include <set>

#include "writer/rig.hpp"

namespace spillway::test {
namespace {

// Batches of ten lines, each with a time of its own.
struct Distant : Rig {
  Distant() {
    config.flush.batch_size = 1;
    make_line = [](LineNumber number) { return fmt::format("m v=1 {:06}\n", number); };
    take(100ms);
  }

  void take(Millis latency) {
    timing = [latency] { return Timing{latency, latency}; };
  }

  Millis time_to_deliver(std::uint64_t lines) {
    const Millis began = elapsed;
    for (add(lines); stats().lines_pending > 0;) run_for(10ms);
    return elapsed - began;
  }

  std::size_t lines_accepted() const { return std::ranges::count(accepted, '\n'); }
};

TEST_CASE_FIXTURE(Distant, "a backlog goes in max_in_flight requests at a time, and no line twice") {
  CHECK(time_to_deliver(5000) < 4500ms);
  CHECK(most_in_flight == 16);
  CHECK(lines_accepted() == 5000);
  CHECK(stats().total_errors == 0);
  CHECK(stats().total_bytes == accepted.size());
}

TEST_CASE_FIXTURE(Distant, "with max_in_flight: 1, lines go strictly in order") {
  config.max_in_flight = 1;
  time_to_deliver(2000);
  CHECK(most_in_flight == 1);
  CHECK(std::ranges::is_sorted(split_lines(accepted)));
}

TEST_CASE_FIXTURE(Distant, "a writer that keeps up sends one request at a time, also after a backlog") {
  time_to_deliver(1000);
  most_in_flight = 0;
  for (int step = 0; step < 200; ++step) {
    add(1);
    run_for(20ms);
  }
  CHECK(most_in_flight == 1);
}

TEST_CASE_FIXTURE(Distant, "a server that is down gets one request for each retry delay") {
  add(3000);
  run_for(1s);
  answer_with(unavailable);
  run_for(1min);
  const std::size_t before = requests.size();
  for (int second = 0; second < 301; ++second) {
    add(1);
    run_for(1s);
  }
  CHECK(requests.size() - before == 10);
}

TEST_CASE("a crowded server gets nearly what the best fixed number of requests would give") {
  struct Model {
    const char* name;
    std::function<Millis(int)> latency;
    int most = 16;  // More get a 429.
  };
  const auto models = std::to_array<Model>({
      {"it has no limit", [](int) { return 100ms; }},
      {"it has four workers", [](int crowd) { return 25ms * std::max(crowd, 4); }},
      {"it thrashes beyond two", [](int crowd) { return 25ms * std::max(crowd * crowd, 4); }},
      {"it thrashes beyond six", [](int crowd) { return 3ms * std::max(crowd * crowd, 36); }},
      {"it slows down steadily", [](int crowd) { return 80ms + 20ms * crowd; }},
      {"it takes one at a time", [](int) { return 100ms; }, 1},
      {"it takes five at a time", [](int) { return 100ms; }, 5},
  });
  for (const Model& model : models) {
    const std::string name = model.name;
    CAPTURE(name);
    Millis best_per_batch = Millis::max();
    for (int crowd = 1; crowd <= model.most; ++crowd) {
      best_per_batch = std::min(best_per_batch, 100 * model.latency(crowd) / crowd);
    }

    Distant rig;
    rig.timing = [&] {
      return Rig::Timing{0ms, rig.in_flight > model.most ? 1ms : model.latency(rig.in_flight)};
    };
    rig.server = [&](auto) {
      return rig.in_flight > model.most ? Answer{Outcome::overloaded, 429} : written;
    };
    const auto batches = 40s * 100 / best_per_batch;
    CHECK(rig.time_to_deliver(10 * batches).count() < 44'400);
  }
}

TEST_CASE_FIXTURE(Distant, "new lines overtake a long backlog, which still drains") {
  take(1s);
  answer_with(unavailable);
  add(20'000);
  run_for(1500ms);
  answer_with(written);
  for (int second = 0; second < 30; ++second) {
    add(1);
    run_for(1s);
    if (second >= 4) CHECK(accepted.contains(make_line(added - 4)));
  }
  CHECK(stats().lines_pending > 10'000);
  time_to_deliver(1);
  CHECK(lines_accepted() == added);
}

TEST_CASE_FIXTURE(Distant, "what was sent ahead is not sent again after a clean stop") {
  take(1s);
  add(5000);
  for (int second = 0; second < 10; ++second) {
    add(1);
    run_for(1s);
  }
  writer->pause();
  run_for(5s);
  const std::vector<SentAhead> sent = writer->sent_ahead();
  REQUIRE_FALSE(sent.empty());
  start(sent);
  time_to_deliver(1);
  CHECK(lines_accepted() == added);
}

TEST_CASE_FIXTURE(Distant, "only a line that an older one may have overwritten is sent again") {
  make_line = [](LineNumber number) {
    if (number == 500) return std::string("m,a=1,b=2 v=1 7\n");
    return number == 515 ? std::string("m,b=2,a=1 v=2 7\n") : fmt::format("m,n={} v=1 7\n", number);
  };
  SUBCASE("to InfluxDB") {
    time_to_deliver(1000);
    CHECK(lines_accepted() == 1001);
    CHECK(accepted.rfind(make_line(515)) > accepted.rfind(make_line(500)));
  }
  SUBCASE("and none to VictoriaMetrics, which would keep both") {
    config.connection.api = Api::victoriametrics;
    time_to_deliver(1000);
    CHECK(lines_accepted() == 1000);
  }
}

/// Lines that rewrite one another's points, and a server that commits them in any order and sometimes fails.
struct Rewrites : Distant {
  explicit Rewrites(unsigned seed) : random(seed) {
    if (seed % 3 == 0) config.spool = {.max_bytes = 8_KiB, .drop_oldest = true};
    if (seed % 4 == 0) buffers = std::make_shared<BufferPool>(0);
    make_line = [this, reach = seed % 2 == 0 ? 40U : 4000U](LineNumber number) {
      const std::uint64_t point = number + random() % reach;
      return lines.emplace_back(
          fmt::format("m,{} n={:04}i {}\n", random() % 2 == 0 ? "a=1,b=2" : "b=2,a=1", number, point));
    };
    timing = [this] {
      const Millis latency(400 + random() % 100);
      return Rig::Timing{Millis(random() % latency.count()), latency};
    };
    server = [this](std::string_view body) {
      const auto luck = random() % 60;
      for (const std::string_view line : split_lines(luck == 0 ? "" : body)) {
        stored[Point(line).time()] = line;
      }
      return luck < 2 ? unavailable : written;
    };
  }

  void write_in_bursts() {
    for (int step = 0; step < 40; ++step) {
      for (auto count = step == 0 ? 600 : random() % 30; count > 0; --count) {
        add(1, [this, number = added](const Fate& fate) {
          if (!fate.reason) delivered.insert(number);
        });
      }
      run_for(Millis(random() % 800));
    }
  }

  [[nodiscard]] bool is_stale(LineNumber line) const {
    const auto number_of = [](std::string_view text) { return text.substr(text.find(" n="), 7); };
    return number_of(stored.at(Point(lines[line]).time())) < number_of(lines[line]);
  }

  std::mt19937 random;
  std::vector<std::string> lines;
  std::map<std::int64_t, std::string> stored;
  std::set<LineNumber> delivered;
};

TEST_CASE(
    "property: however requests overlap, fail and expire, no older value ends on top of a delivered one") {
  int most_in_flight = 0;
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    Rewrites rig(seed);
    rig.write_in_bursts();
    rig.run_for(1h);

    REQUIRE(rig.stats().lines_pending == 0);
    REQUIRE(rig.stats().lines_delivered == rig.delivered.size());
    REQUIRE(std::ranges::none_of(rig.delivered, [&](LineNumber line) { return rig.is_stale(line); }));
    most_in_flight = std::max(most_in_flight, rig.most_in_flight);
  }
  CHECK(most_in_flight > 4);
}

TEST_CASE("a connection that holds its budget waits, and another does not") {
  const auto pool = std::make_shared<BufferPool>(8_MiB);
  const BufferPool::Need slow{"slow", 4_MiB};
  auto first = pool->try_take(slow);
  const auto second = pool->try_take(slow);
  CHECK_FALSE(pool->try_take(slow));
  std::shared_ptr<BufferPool::Buffer> third;
  pool->await(slow, [&](auto buffer) { third = std::move(buffer); });
  CHECK(pool->try_take({"healthy", 4_MiB}));
  CHECK_FALSE(third);
  first->text.text.append("m v=1 1\n");
  first->filled();
  CHECK_FALSE(third);
  first.reset();
  CHECK(third);
}

}  // namespace
}  // namespace spillway::test
