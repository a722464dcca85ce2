// One fault stays one fault: a stopped log reader, a slow disk or a flood of bad lines harms nothing else.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "e2e/http/client.hpp"
#include "support/disk_stall.hpp"

namespace spillway::test {
namespace {

/// Listener 0 takes HTTP, and listener 1 takes lines for `metrics`.
std::string with_socket_listener(const std::string& url, const std::string& listen,
                                 const std::string& databases) {
  return fmt::format(R"(
listeners: [{{listen: "http://127.0.0.1:0"}}, {{listen: "{}", database: metrics}}]
connections: {{main: {{url: "{}"}}}}
defaults: {{connection: main, flush_interval_ms: 20}}
databases: {{{}}}
)",
                     listen, url, databases);
}

/// In bursts that fit the smallest socket buffer, so that only a daemon that does not read loses any.
void send_datagrams(const Daemon& daemon, const Lines& lines) {
  const Socket sender = daemon.connect(1);
  std::int64_t bytes = daemon.listener("bytes_received", 1);
  for (std::size_t line = 0; line < lines.size(); ++line) {
    sender.send(lines[line]);
    bytes += std::ssize(lines[line]);
    if (line % 200 == 0) daemon.wait_for_listener("bytes_received", bytes, 1);
  }
  daemon.wait_for_listener("bytes_received", bytes, 1);
}

void fill_pipe(const std::string& path) {
  const int pipe = ::open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
  REQUIRE(pipe >= 0);
  const std::string page(4096, '\n');
  while (::write(pipe, page.data(), page.size()) > 0) continue;
  ::close(pipe);
}

TEST_CASE("a log reader that has stopped costs log lines, which are counted, and nothing else") {
  const FakeUpstream upstream;
  const std::string yaml = with_socket_listener(upstream.url(), "udp://127.0.0.1:0", "metrics: {}");
  Daemon daemon(
      yaml,
      {.wrapper = after_shell("mkfifo $DIR/log; sed -u '/is ready/q' $DIR/log >&2 & exec 2<>$DIR/log")});
  fill_pipe(daemon.path("log"));
  send_datagrams(daemon, {"bad line"});
  send_datagrams(daemon, numbered_lines(5000));
  CHECK(upstream.wait_for_lines(5000) == numbered_lines(5000));

  std::string faults = yaml;
  for (int key = 0; key < 200; ++key) faults += fmt::format("unknown_{}: 1\n", key);
  wait_until("log lines to be dropped",
             [&] { return !daemon.reload(faults) && daemon.stats()["log_lines_dropped"].number() > 0; });
  CHECK(daemon.admin("GET", "/metrics").body != Containing{"spillway_log_lines_dropped_total 0\n"});
  CHECK(daemon.reload(yaml + "log: {format: json}"));
  CHECK(daemon.admin("GET", "/healthz").status == 200);
  daemon.stop(0);
}

TEST_CASE("while the disk stalls, datagrams gather and a memory-only database goes on") {
  const FakeUpstream upstream;
  const DiskStall stall;
  const Daemon daemon(
      with_socket_listener(upstream.url(), "udp://127.0.0.1:0", "metrics: {}, fast: {spool: false}"),
      stall.applied_to());
  stall.set(DiskStall::until_ended, DiskStall::until_ended);
  HttpConnection patient(daemon.address());
  send_datagrams(daemon, numbered_lines(5000));
  patient.send(request_text(write_target, join_lines(numbered_lines(1, 5001))));
  write(daemon, "/write?db=fast&sync=true", "fast v=1 1");
  CHECK(daemon.admin("GET", "/healthz").status == 200);
  CHECK(daemon.listener("lines_received", 1) == 0);
  CHECK(daemon.database("lines_received") == 0);

  stall.end();
  CHECK(patient.response().status == 204);
  upstream.wait_for_lines(5002);
  CHECK(lines_for(upstream, "metrics") == numbered_lines(5001));
  CHECK(daemon.listener("lines_received", 1) == 5000);
}

TEST_CASE("while the disk stalls, a stream is not read beyond a little") {
  const FakeUpstream upstream;
  const DiskStall stall;
  const Daemon daemon(with_socket_listener(upstream.url(), "unix://${DIR}/in.sock", "metrics: {}"),
                      stall.applied_to());
  stall.set(DiskStall::until_ended, {});
  const Lines lines(4000, line_of_size(999));
  const std::string text = join_lines(lines);
  const Socket sender = daemon.connect(1);
  std::size_t sent = 0;
  for (int attempt = 0; attempt < 60; ++attempt) {
    sent += sender.send_some(std::string_view(text).substr(sent));
    REQUIRE(daemon.admin("GET", "/healthz").status == 200);  // So the loop has had a turn.
  }
  CHECK(daemon.listener("bytes_received", 1) < 2 * mebibyte);

  stall.end();
  sender.send(std::string_view(text).substr(sent));
  CHECK(upstream.wait_for_lines(lines.size()).size() == lines.size());
}

TEST_CASE("a stop ends although no sync does, and the spools keep their lines") {
  const FakeUpstream upstream({.up = false});
  const DiskStall stall;
  const std::string settings = "{shutdown_ms: 1000, spool: {fsync: interval}}";
  Daemon daemon(
      with_databases(upstream.url(), fmt::format("databases: {{a: {0}, b: {0}, c: {0}, d: {0}}}", settings)),
      stall.applied_to());
  stall.set({}, DiskStall::until_ended);
  for (const std::string name : {"a", "b", "c", "d"}) write(daemon, "/write?db=" + name, "m v=1 1");
  daemon.stop(0);
  CHECK(daemon.log() == Containing{"could not be synced in time"});

  stall.end();
  daemon.start();
  for (const char* name : {"a", "b", "c", "d"}) CHECK(daemon.database("lines_recovered", name) == 1);
}

TEST_CASE("a stop ends although no write does, and says what is lost") {
  const FakeUpstream upstream;
  const DiskStall stall;
  Daemon daemon(with_socket_listener(upstream.url(), "udp://127.0.0.1:0", "metrics: {shutdown_ms: 500}"),
                stall.applied_to());
  stall.set(DiskStall::until_ended, {});
  send_datagrams(daemon, numbered_lines(3));
  daemon.stop(1);
  CHECK(daemon.log() == Containing{"metrics: lost up to 3 lines"});
}

TEST_CASE("one database's shutdown_ms of 0 costs no other a line") {
  const FakeUpstream upstream;
  Daemon daemon(
      with_socket_listener(upstream.url(), "tcp://127.0.0.1:0", "metrics: {}, hasty: {shutdown_ms: 0}"));
  const std::string address = daemon.address(1);
  daemon.process().signal(SIGSTOP);
  for (std::size_t sender = 0; sender < 100; ++sender) {
    send_to(address, join_lines(numbered_lines(100, sender * 100 + 1)));
  }
  daemon.process().signal(SIGTERM);
  daemon.process().signal(SIGCONT);
  daemon.wait_for_exit(0);
  CHECK(upstream.lines().size() == 10'000);
}

TEST_CASE("others are served while a small request inflates to 16 million bad lines" *
          doctest::test_suite("heavy")) {
  const FakeUpstream upstream;
  const Daemon daemon(with_socket_listener(upstream.url(), "udp://127.0.0.1:0", "metrics: {}"));
  std::string lines;
  for (int count = 0; count < 16'000'000; ++count) lines += "x\n";
  const std::string body = gzip(lines);
  HttpConnection flood(daemon.address());
  flood.send(request_head(write_target,
                          fmt::format("Content-Encoding: gzip\r\nContent-Length: {}\r\n", body.size())) +
             body);
  wait_until("the request to be read", [&] { return daemon.listener("bytes_received") > 0; });

  send_datagrams(daemon, numbered_lines(1));
  CHECK(daemon.listener("http_requests") == 0);
  CHECK(flood.response().status == 400);
  CHECK(upstream.wait_for_lines(1) == numbered_lines(1));
}

TEST_CASE("a stream whose bad lines take many turns loses none of its good ones") {
  const FakeUpstream upstream;
  const Daemon daemon(with_socket_listener(upstream.url(), "unix://${DIR}/in.sock", "metrics: {}"));
  std::string text;
  for (const std::string& line : numbered_lines(100)) text += join_lines(Lines(700, "x")) + line + "\n";
  daemon.send(text, 1);
  CHECK(upstream.wait_for_lines(100) == numbered_lines(100));
  daemon.wait_for_listener("lines_skipped/invalid", 70'000, 1);
}

TEST_CASE("drop_oldest on a full disk makes room, and answers 204") {
  FakeUpstream upstream({.up = false});
  const Daemon daemon(over_http({.url = upstream.url(), .database = "spool: {when_full: drop_oldest}"}),
                      on_small_disk());
  const std::string body = join_lines(Lines(200, line_of_size(1000)));
  for (int request = 0; request < 30; ++request) write(daemon, write_target, body);
  write(daemon, write_target, "newest v=1 1");
  upstream.start();
  drain(daemon);
  CHECK(upstream.lines().back() == "newest v=1 1");
  CHECK(daemon.database("lines_skipped/expired") + std::ssize(upstream.lines()) == 6001);
}

}  // namespace
}  // namespace spillway::test
