// What the counters say must be what a server did, whatever it answers.

#include <set>

#include "e2e/common.hpp"

namespace spillway::test {
namespace {

/// Numbered lines, of which one in `every` has a float where the others have an integer.
Lines with_floats(std::size_t count, std::size_t every) {
  Lines lines = numbered_lines(count);
  for (std::size_t at = every / 2; at < count; at += every) lines[at] = fmt::format("m v=0.5 {}", at + 1);
  return lines;
}

bool is_float(const std::string& line) {
  return line.contains("v=0.5");
}

/// A server that refuses the floats. `complain` gets their numbers, from 1.
Script refusing_floats(int status, bool stores_the_rest,
                       const std::function<std::string(const std::vector<std::size_t>&)>& complain) {
  return [=](const Request& request) {
    Lines lines = split_lines(request.body);
    std::vector<std::size_t> numbers;
    for (std::size_t at = 0; at < lines.size(); ++at) {
      if (is_float(lines[at])) numbers.push_back(at + 1);
    }
    if (numbers.empty()) return Answer{};
    std::erase_if(lines, [&](const std::string& line) { return !stores_the_rest || is_float(line); });
    return Answer{.status = status, .body = complain(numbers), .stored = lines};
  };
}

/// Spools the lines before the server is there, so that they make as few batches as they can.
struct OneBatch {
  void deliver(const Lines& lines) {
    enqueue(daemon, lines);
    upstream.start();
    daemon.admin("POST", "/flush");
    drain(daemon);
  }

  void check_account(std::int64_t delivered, std::int64_t rejected) const {
    CHECK(std::ssize(without_repeats(upstream.lines())) == delivered);
    CHECK(daemon.database("lines_delivered") == delivered);
    CHECK(daemon.database("lines_skipped/rejected") == rejected);
  }

  FakeUpstream upstream{{.up = false}};
  Daemon daemon{Relay{.url = upstream.url(), .database = "batch_size: 100000, " + no_timer}};
};

TEST_CASE("a 200 with a web page delivers nothing, and fails the check") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 200, .body = "<!doctype html><title>An empty dashboard</title>"});
  Daemon daemon({.url = upstream.url()});
  enqueue(daemon, numbered_lines(10));
  daemon.wait_for_state("misconfigured");
  CHECK(daemon.database("lines_pending") == 10);
  daemon.wait_for_log("<!doctype html><title>An empty dashboard");
  CHECK(daemon.command({"check", "--connect"}).exit_code == 1);

  REQUIRE(daemon.reload(Relay{.url = upstream.url(), .connection = "success_status: [200]"}.yaml()));
  daemon.wait_for_database("lines_delivered", 10);
  CHECK(daemon.command({"check", "--connect"}).exit_code == 0);
}

TEST_CASE("a set-up fault or a passing 500 costs no line, also when lines come one at a time") {
  Answer answer;
  SUBCASE("a 500 that says partial write") {
    answer = {.status = 500, .body = R"({"error":"partial write"})"};
  }
  SUBCASE("a 500 that names a line") {
    answer = {.status = 500, .body = R"({"message":"failed to parse line protocol: errno: 28","line":1})"};
  }
  SUBCASE("no org") {
    answer = {.status = 400, .body = R"({"code":"invalid","message":"Please provide either orgID or org"})"};
  }
  SUBCASE("words that nobody has seen") {
    answer = {.status = 400, .body = "tenant is suspended"};
  }
  FakeUpstream upstream;
  upstream.answer_with(answer);
  const Daemon daemon({.url = upstream.url()});
  for (const std::string& line : numbered_lines(4)) {
    enqueue(daemon, {line});
    upstream.wait_for_requests(upstream.requests().size() + 4);
  }
  upstream.heal();
  drain(daemon);
  CHECK(daemon.database("lines_delivered") == 4);
  CHECK(without_repeats(upstream.lines()).size() == 4);
}

TEST_CASE_FIXTURE(OneBatch, "a partial write that dropped nothing rejects nothing") {
  upstream.answer_with([](const Request& request) {
    if (!request.body.contains("v=0.5")) return Answer{};
    return Answer{
        .status = 400,
        .body =
            R"({"error":"partial write: invalid field name: input field \"time\" on measurement \"m\" is invalid. Field \"time\" has been stripped from point. dropped=0"})",
        .stored = split_lines(request.body)};
  });
  deliver(with_floats(5000, 100));
  check_account(5000, 0);
  CHECK(daemon.database("dead_letters/unsure") == 0);
}

TEST_CASE_FIXTURE(OneBatch, "a 201 that names lines rejects them, also beyond the end of its list") {
  upstream.answer_with(refusing_floats(201, true, [](std::vector<std::size_t> numbers) {
    numbers.resize(std::min<std::size_t>(numbers.size(), 4));
    return fmt::format(
        R"({{"line":{},"message":"failed to parse line protocol: errors encountered on line(s): line {}: no"}})",
        numbers.front(), fmt::join(numbers, ": no\\nline "));
  }));
  deliver(with_floats(1000, 100));
  check_account(990, 10);
  CHECK(std::ranges::count_if(dead_lines(daemon), is_float) == 10);
}

TEST_CASE_FIXTURE(OneBatch,
                  "lines that cannot be told apart count by the server's number, and are kept as unsure") {
  upstream.answer_with(refusing_floats(400, true, [](const std::vector<std::size_t>& numbers) {
    return fmt::format(R"({{"error":"partial write: over quota dropped={}"}})", numbers.size());
  }));
  deliver(with_floats(5000, 10));
  check_account(4500, 500);
  CHECK(upstream.requests().size() == 1);
  CHECK(daemon.database("dead_letters/lines") == 0);
  CHECK(daemon.database("dead_letters/unsure") == 5000);
}

TEST_CASE_FIXTURE(OneBatch,
                  "InfluxDB 3 on an older path takes a handful of requests for conflicts in one field") {
  constexpr std::string_view why =
      "invalid column type for column 'v', expected iox::column_type::field::integer, got "
      "iox::column_type::field::float";
  SUBCASE("v1, which names the first line") {
    upstream.answer_with(refusing_floats(400, false, [=](const std::vector<std::size_t>& numbers) {
      return fmt::format(
          R"({{"error":"line protocol parsing error","data":{{"error_message":"{}","line_number":{}}}}})",
          why, numbers.front());
    }));
  }
  SUBCASE("v2, which names none") {
    upstream.answer_with(refusing_floats(400, false, [=](const std::vector<std::size_t>&) {
      return fmt::format(
          R"({{"code":"invalid","message":"write buffer error: line protocol parse failed: {}"}})", why);
    }));
  }
  deliver(with_floats(5000, 100));
  check_account(4950, 50);
  CHECK(upstream.requests().size() == 2);
}

TEST_CASE_FIXTURE(OneBatch,
                  "a batch in which every line is refused and none is named takes a bounded search") {
  upstream.answer_with({.status = 400, .body = R"({"message":"line protocol parse failed: no"})"});
  deliver(numbered_lines(2000));
  check_account(0, 2000);
  CHECK(upstream.requests().size() < 150);
  CHECK(daemon.database("dead_letters/lines") == 2000);
}

TEST_CASE("lines that are too old for Cloud do not block the fresh ones behind them" *
          doctest::test_suite("heavy")) {
  FakeUpstream upstream({.up = false});
  upstream.answer_with(refusing(
      "m v=",
      {.status = 422,
       .body =
           R"({"message":"dml handler error: data in table m is outside of the retention period: minimum acceptable timestamp is 2027-01-01T00:00:00+00:00, but observed timestamp 1970-01-01T00:00:00+00:00 is older."})"}));
  const Daemon daemon({.url = upstream.url()});
  Lines fresh;
  for (int n = 0; n < 1000; ++n) fresh.push_back(fmt::format("m w=1 1800000000000{:06}", n));
  enqueue(daemon, numbered_lines(70'000));
  enqueue(daemon, fresh);
  upstream.start();
  drain(daemon);
  CHECK(without_repeats(upstream.lines()) == fresh);
  CHECK(daemon.database("dead_letters/lines") == 70'000);
}

TEST_CASE_FIXTURE(OneBatch, "a request that keeps drawing 429 is made smaller until it arrives") {
  upstream.answer_with([](const Request& request) {
    return Answer{.status = std::ranges::count(request.body, '\n') > 10'000 ? 429 : 204};
  });
  deliver(numbered_lines(25'000));
  check_account(25'000, 0);
}

TEST_CASE_FIXTURE(OneBatch, "a line that a firewall blocks with a 403 does not block the queue") {
  upstream.answer_with(refusing("v=0.5", {.status = 403, .body = "<html>Request blocked</html>"}));
  deliver(with_floats(100, 100));
  check_account(99, 1);
}

}  // namespace
}  // namespace spillway::test
