#include <atomic>
#include <filesystem>
#include <random>

#include "e2e/common.hpp"

namespace spillway::test {
namespace {

namespace fs = std::filesystem;

/// As InfluxDB 1 answers when every line of a request has the wrong type.
Answer all_conflict(const Request& request) {
  return {.status = 400,
          .body = fmt::format(
              R"({{"error":"partial write: field type conflict: input field \"v\" on measurement )"
              R"(\"m\" is type integer, already exists as type float dropped={}"}})",
              std::ranges::count(request.body, '\n'))};
}

/// Lines of about 65 bytes that compress badly.
std::string random_lines(std::size_t count, std::mt19937_64& random) {
  std::string text;
  for (; count > 0; --count) {
    text += fmt::format("m,host=server-{:04},rack=r{:02} v={:014}i 18000000{:011}\n", random() % 10'000,
                        random() % 100, random() % 100'000'000'000'000, random() % 100'000'000'000);
  }
  return text;
}

std::uint64_t bytes_in(const fs::path& directory) {
  std::uint64_t bytes = 0;
  for (const auto& file : fs::directory_iterator(directory)) bytes += file.file_size();
  return bytes;
}

TEST_CASE("300,000 conflicting lines are all kept over a restart, and the log has their number" *
          doctest::test_suite("heavy")) {
  FakeUpstream upstream({.record = false});
  upstream.answer_with(all_conflict);
  Daemon daemon({.url = upstream.url()});
  enqueue(daemon, numbered_lines(300'000));
  daemon.wait_for_database("lines_skipped/rejected", 300'000);
  CHECK(daemon.database("dead_letters/evicted") == 0);
  daemon.stop();
  CHECK(daemon.log() == Containing{"300000 in all"});

  daemon.start();
  CHECK(daemon.database("dead_letters/lines") == 300'000);
  const std::string printed = daemon.command({"spool", "metrics", "--dead"}).output;
  CHECK(std::ranges::count(printed, '\n') == 300'000);
  CHECK(run_checked({"sh", "-c", "zcat -f \"$0\"/*", daemon.path("state/dead/metrics")}) == printed);
}

TEST_CASE("three million refused lines fit under the default cap, and are replayed in bounded memory" *
          doctest::test_suite("heavy")) {
  constexpr std::int64_t step = 100'000;
  constexpr std::int64_t count = 3'000'000;
  const auto checksum = [](std::string_view lines) {
    std::size_t sum = 0;
    for (const std::string& line : split_lines(lines)) sum += std::hash<std::string>()(line);
    return sum;
  };
  std::atomic<std::size_t> missing = 0;
  FakeUpstream upstream({.record = false});
  upstream.answer_with(all_conflict);
  // The letters take many times this spool, so the replay has to wait for room.
  Daemon daemon({.url = upstream.url(), .database = "spool: {max_bytes: 8MiB}"});
  std::mt19937_64 random(1);
  for (std::int64_t sent = step; sent <= count; sent += step) {
    const std::string lines = random_lines(step, random);
    missing += checksum(lines);
    daemon.send(lines);
    daemon.wait_for_database("lines_skipped/rejected", sent);
  }
  daemon.stop();

  upstream.answer_with([&](const Request& request) {
    missing -= checksum(request.body);
    return Answer{};
  });
  daemon.start();
  CHECK(daemon.database("dead_letters/lines") == count);
  CHECK(daemon.process().bytes_read() < bytes_in(daemon.path("state/dead/metrics")) / 4);
  const std::size_t memory_before = daemon.process().peak_memory();
  Process replay(
      {spillway_binary(), "replay", "metrics", "--config", daemon.path("spillway.yaml")},
      {.environment = {{"ADMIN", daemon.admin_address().substr(daemon.admin_address().rfind('/') + 1)}}});
  // In steps, since all of it may take a slow machine longer than one wait allows.
  for (std::int64_t done = step; done < count; done += step) {
    wait_until("the replay to go on", [&] { return daemon.database("lines_delivered") >= done; });
  }
  CHECK(replay.wait() == 0);
  daemon.wait_for_database("lines_delivered", count);
  CHECK(missing == 0);
  CHECK(daemon.database("dead_letters/lines") == 0);
  CHECK(daemon.process().peak_memory() < memory_before + 32 * mebibyte);
}

TEST_CASE("a disk that fills while letters are written, and then has room, repeats none") {
  FakeUpstream upstream;
  upstream.answer_with(all_conflict);
  Daemon daemon(
      {.url = upstream.url(), .database = no_timer + ", batch_size: 10000"},
      {.wrapper = after_private_mounts("mkdir -p $STATE_DIRECTORY/dead\n"
                                       "mount -t tmpfs -o size=4m tmpfs $STATE_DIRECTORY/dead\n"
                                       "head -c 2500000 /dev/zero >$STATE_DIRECTORY/dead/ballast")});
  enqueue(daemon, numbered_lines(10'000));
  daemon.wait_for_log("No space left");
  fs::remove(daemon.process().proc_path("root" + daemon.path("state/dead/ballast")));
  drain(daemon);
  CHECK(daemon.database("dead_letters/lines") == 10'000);
  CHECK(daemon.database("dead_letters/evicted") == 0);
}

TEST_CASE("an eviction is logged with its size, and status shows it") {
  FakeUpstream upstream;
  upstream.answer_with(all_conflict);
  Daemon daemon({.url = upstream.url(), .database = "dead_letter_bytes: 16KiB"});
  for (int round = 0; round < 2; ++round) {
    enqueue(daemon, numbered_lines(200));
    drain(daemon);
  }
  const auto evicted = daemon.database("dead_letters/evicted");
  CHECK(evicted + daemon.database("dead_letters/lines") == 400);
  CHECK(daemon.command({"status"}).output == Containing{fmt::format("{} evicted", evicted)});
  daemon.stop();
  CHECK(daemon.log() ==
        Containing{fmt::format("(evicted or removed) since the last report, and {} in all", evicted)});
}

TEST_CASE("a replay sends unsure letters and mended invalid ones, and keeps the other invalid ones") {
  const FakeUpstream upstream;
  Daemon daemon(Daemon::NotStarted{}, Relay{.url = upstream.url()}.yaml());
  const fs::path letters = daemon.path("state/dead/metrics");
  const std::string unmended = R"({"reason":"invalid","line":"m v="})";
  fs::create_directories(letters);
  write_file(letters / "0000000001.unsure.1.jsonl.gz",
             gzip(join_lines({R"({"unsure":true,"line":"m v=1i 1"})"})));
  write_file(letters / "0000000002.invalid.jsonl", join_lines({unmended, R"({"line":"m v=2i 2"})"}));
  daemon.start();
  CHECK(daemon.database("dead_letters/lines") == 0);
  CHECK(daemon.database("dead_letters/unsure") == 1);
  CHECK(daemon.database("dead_letters/invalid") == 2);
  CHECK(split_lines(daemon.command({"spool", "metrics", "--dead"}).output).size() == 3);

  const Finished replay = daemon.command({"replay", "metrics"});
  CHECK(replay.exit_code == 0);
  CHECK(replay.output == Containing{"1 invalid letter"});
  CHECK(upstream.wait_for_lines(2) == numbered_lines(2));
  CHECK(daemon.database("dead_letters/unsure") == 0);
  CHECK(daemon.command({"spool", "metrics", "--dead"}).output == unmended + '\n');
}

TEST_CASE("losses that the ledger held back or knew already are logged when their window ends") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url(), .top_level = "skip_ledger: {window_ms: 200}"});
  daemon.send("bad one\nbad two\nbad one\nbad one\n");
  daemon.wait_for_log("and 4 in all");
  daemon.send("bad one\n");
  daemon.wait_for_log("skipped 1 line since the last report, and 5 in all");
}

}  // namespace
}  // namespace spillway::test
