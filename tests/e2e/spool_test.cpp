#include <filesystem>

#include "e2e/common.hpp"

namespace spillway::test {
namespace {

namespace fs = std::filesystem;

/// A killed daemon whose spool holds 100 writes of 10 lines, none of them delivered.
struct Backlog {
  Backlog() {
    const Socket sender = daemon.connect();
    for (int write = 0; write < 100; ++write) {
      sender.send(join_lines(numbered_lines(10, write * 10 + 1)));
      daemon.wait_for_database("lines_pending", write * 10 + 10);
    }
    daemon.kill();
    segment = files_in(daemon.path("state/spool/metrics"), ".log").at(0);
  }

  Lines recover() {
    upstream.start();
    daemon.start();
    drain(daemon);
    return upstream.lines();
  }

  FakeUpstream upstream{{.up = false}};
  Daemon daemon{{.url = upstream.url(), .listen = "unix://${DIR}/in.sock"}};
  fs::path segment;
};

TEST_CASE_FIXTURE(Backlog, "a torn tail costs only the last record, and appending goes on") {
  fs::resize_file(segment, read_file(segment).rfind('\n') + 1 - 7);
  CHECK(recover() == numbered_lines(990));
  CHECK(daemon.database("lines_skipped/corrupt") == 10);
  enqueue(daemon, {"next v=1 1"});
  CHECK(upstream.wait_for_lines(991).back() == "next v=1 1");
}

TEST_CASE_FIXTURE(Backlog, "a flipped byte costs only its record, which is counted") {
  std::string bytes = read_file(segment);
  bytes.at(bytes.find("v=505i")) ^= 1;
  write_file(segment, bytes);

  Lines expected = numbered_lines(1000);
  expected.erase(expected.begin() + 500, expected.begin() + 510);
  CHECK(recover() == expected);
  CHECK(daemon.database("lines_skipped/corrupt") == 10);
}

TEST_CASE_FIXTURE(Backlog, "a lost position resends, and loses nothing") {
  int allowed = 1;
  upstream.answer_with(
      [allowed](const Request&) mutable { return Answer{.status = allowed-- > 0 ? 204 : 503}; });
  upstream.start();
  daemon.configure(Relay{.url = upstream.url(), .database = "batch_size: 30"}.yaml());
  daemon.start();
  daemon.wait_for_database("lines_delivered", 300);
  daemon.stop();
  upstream.stop();
  upstream.heal();

  write_file(daemon.path("state/spool/metrics/position.v1"), "");
  CHECK(without_repeats(recover()) == numbered_lines(1000));
  CHECK(daemon.database("lines_delivered") == 1000);
}

TEST_CASE_FIXTURE(Backlog, "a segment of an unknown version stops the start, and is left alone") {
  const fs::path renamed = segment.parent_path() / "00000000000000000000.v9.log";
  fs::rename(segment, renamed);
  const std::string before = read_file(renamed);
  const Finished start = daemon.command();
  CHECK(start.exit_code == 1);
  CHECK(start.errors == Containing{"version"});
  CHECK(read_file(renamed) == before);
}

TEST_CASE_FIXTURE(Backlog, "the spool command reads a backlog with no daemon running") {
  const Finished listing = daemon.command({"spool"});
  CHECK(listing.exit_code == 0);
  CHECK(listing.output == Containing{daemon.path("state")});
  CHECK(listing.output == Containing{"metrics"});
  CHECK(split_lines(daemon.command({"spool", "metrics", "--dump"}).output) == numbered_lines(1000));
  CHECK(daemon.command({"spool", "absent"}).exit_code != 0);
  CHECK(recover() == numbered_lines(1000));
}

TEST_CASE("after kill -9 only the batch in flight is sent again, with the same lines") {
  FakeUpstream upstream;
  Daemon daemon({.url = upstream.url()});
  enqueue(daemon, numbered_lines(5));
  drain(daemon);
  upstream.answer_with(Answer::commit_then_hang);
  enqueue(daemon, {"untimed v=1"});
  const std::string in_flight = upstream.wait_for_lines(6).back();
  daemon.kill();

  upstream.heal();
  daemon.start();
  drain(daemon);
  const Lines arrived = upstream.lines();
  CHECK(Lines(arrived.begin() + 5, arrived.end()) == Lines(2, in_flight));
}

TEST_CASE("a second daemon on the same state directory is refused") {
  const FakeUpstream upstream;
  const Daemon first({.url = upstream.url()});
  const Daemon second(Daemon::NotStarted{}, Relay{.url = upstream.url()}.yaml(),
                      {.environment = {{"STATE_DIRECTORY", first.path("state")}}});
  const Finished start = second.command();
  CHECK(start.exit_code == 1);
  CHECK(start.errors == Containing{first.path("state")});
}

TEST_CASE("a state directory that cannot be written stops the start, and the ways out are named") {
  const FakeUpstream upstream;
  const Daemon daemon(Daemon::NotStarted{}, Relay{.url = upstream.url()}.yaml(),
                      {.wrapper = after_private_mounts(
                           "mkdir $STATE_DIRECTORY; mount -t tmpfs -o ro tmpfs $STATE_DIRECTORY")});
  const Finished start = daemon.command();
  CHECK(start.exit_code == 1);
  CHECK(start.errors == Containing{"state_directory"});
  CHECK(start.errors == Containing{"spool: false"});
}

TEST_CASE("all state is private to the daemon's user, whatever the umask") {
  const FakeUpstream upstream({.up = false});
  const Daemon daemon({.url = upstream.url(), .database = "max_retries: 0"},
                      {.wrapper = after_shell("umask 0")});
  enqueue(daemon, numbered_lines(1));
  daemon.wait_for_database("dead_letters/lines", 1);
  CHECK(run_checked({"find", daemon.path("state"), "-perm", "/077"}) == "");
}

TEST_CASE("a backlog of 1 GiB is not scanned at the start, costs no memory, and is freed" *
          doctest::test_suite("heavy")) {
  const std::string one_mebibyte = join_lines(Lines(1024, line_of_size(1023)));
  const auto peak_memory_with = [&](int mebibytes) {
    FakeUpstream upstream({.up = false, .record = false});
    Daemon daemon({.url = upstream.url(), .database = "spool: {max_bytes: 2GiB}"});
    const Socket sender = daemon.connect();
    for (int n = 0; n < mebibytes; ++n) sender.send(one_mebibyte);
    daemon.wait_for_database("lines_pending", mebibytes * 1024);
    daemon.kill();

    daemon.start();
    CHECK(daemon.database("lines_recovered") == mebibytes * 1024);
    CHECK(daemon.process().bytes_read() < 100 * mebibyte);
    upstream.start();
    drain(daemon);
    CHECK(std::stoul(run_checked({"du", "-sm", daemon.path("state")})) < 64);
    return daemon.process().peak_memory();
  };
  CHECK(peak_memory_with(1024) < peak_memory_with(10) + 4 * mebibyte);
}

}  // namespace
}  // namespace spillway::test
