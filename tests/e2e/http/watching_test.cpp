#include <unistd.h>

#include <future>

#include "e2e/http/client.hpp"

namespace spillway::test {
namespace {

std::string with_every_listener(const std::string& url) {
  return fmt::format(R"(
listeners:
  - listen: tcp://127.0.0.1:0
  - listen: udp://127.0.0.1:0
  - listen: unix://${{DIR}}/stream.sock
  - listen: unixgram://${{DIR}}/datagram.sock
  - listen: http://127.0.0.1:0
connections: {{main: {{url: "{}"}}}}
databases: {{metrics: {{connection: main, flush_interval_ms: 20}}}})",
                     url);
}

std::string this_process() {
  return fmt::format("pid {} uid {} (http_tests)", ::getpid(), ::getuid());
}

// Returns once the head of the answer has come.
Socket begin_watching(const Daemon& daemon, const std::string& target) {
  Socket socket = Socket::connect(daemon.admin_address());
  socket.send(fmt::format("GET {} HTTP/1.1\r\nHost: localhost\r\n\r\n", target));
  std::string head;
  while (!head.contains("\r\n\r\n")) head += socket.receive();
  REQUIRE(head == Containing{"HTTP/1.1 200"});
  return socket;
}

// Nothing shows when a watcher has begun, so this sends until the call is over.
Json top_during(const Daemon& daemon, const std::function<void()>& send) {
  auto call = std::async(std::launch::async, [&] { return daemon.admin("GET", "/top?seconds=1"); });
  while (call.wait_for(20ms) != std::future_status::ready) send();
  return Json(call.get().body);
}

TEST_CASE("a skip names its sender on every kind of listener") {
  const FakeUpstream upstream;
  const Daemon daemon(with_every_listener(upstream.url()));
  std::vector<std::string> expected;
  for (std::size_t listener = 0; listener < 4; ++listener) {
    const Socket sender = daemon.connect(listener);
    sender.send(fmt::format("bad{}\n", listener));
    daemon.wait_for_listener("lines_skipped/invalid", 1, listener);
    expected.push_back(listener < 2 ? sender.authority() : this_process());
  }
  http_call("POST", daemon.address(4), write_target, "m v=1\nbad", {{"User-Agent", "billing/2.1"}});
  expected.emplace_back("127.0.0.1 (billing/2.1)");

  Lines senders;
  for (const Json& skip : daemon.stats()["skip_ledger/recent"].items()) {
    senders.push_back(skip["sender"].text());
  }
  CHECK(senders == expected);
  daemon.wait_for_log("(from " + this_process() + ")");
  CHECK_FALSE(daemon.admin("GET", "/stats", {{"Host", "far.example"}}).body.contains("billing"));
}

TEST_CASE("a refused request is logged with its User-Agent") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  CHECK(post(daemon, "/write?db=mistyped", "m v=1", {{"User-Agent", "cron/1"}}).status == 404);
  daemon.wait_for_log("refused a request from 127.0.0.1 (cron/1) (404)");
}

TEST_CASE("top tells the senders of one measurement apart, and finds its widest tag") {
  const FakeUpstream upstream;
  const Daemon daemon(with_every_listener(upstream.url()));
  const Socket udp = daemon.connect(1);
  const Socket unix_datagrams = daemon.connect(3);
  const Json top = top_during(daemon, [&] {
    udp.send("web,dc=a,id=1 v=1\nweb,dc=b,id=2 v=1\nweb,id=3,dc=a v=1\n");
    unix_datagrams.send("web,id=1,dc=a v=1\nquiet v=1\n");
  });

  const Json web = top["measurements/0"];
  CHECK(web["name"].text() == "web");
  CHECK(web["series"].number() == 3);
  CHECK(web["widest_tag"].dump() == R"({"key":"id","values":3})");
  CHECK(web["senders/0/sender"].text() == udp.authority());
  CHECK(web["senders/1/sender"].text() == this_process());
  CHECK(web["senders/0/lines"].number() + web["senders/1/lines"].number() == web["lines"].number());
  CHECK(top["measurements/1/widest_tag"].dump() == "null");
}

TEST_CASE("watching is for trusted callers, and for a sensible time") {
  const FakeUpstream upstream;
  const Daemon daemon(Relay{.url = upstream.url()});
  for (const char* target : {"/top", "/tap"}) {
    CHECK(daemon.admin("GET", target, {{"Host", "far.example"}}).status == 403);
  }
  for (const char* target : {"/top?seconds=0", "/top?seconds=61", "/top?seconds=soon", "/tap?match="}) {
    CHECK(daemon.admin("GET", target).status == 400);
  }
}

TEST_CASE("tap shows the lines of the measurements that match, as they will be stored") {
  const FakeUpstream upstream;
  Daemon daemon(Relay{.url = upstream.url(), .top_level = "tags: {dc: eu}\nedits: [{drop_tags: id}]"});
  Process tap({spillway_binary(), "tap", "--match", "web *", "--config", daemon.path("spillway.yaml")},
              {.environment = {{"ADMIN", daemon.admin_address()}}});
  wait_until("the tap to show a line", [&] {
    daemon.send("web v=1 1\nweb\\ hits,id=7 v=1 2\n");
    return !tap.output().empty();
  });
  daemon.stop();
  CHECK(tap.wait() == 1);
  CHECK(without_repeats(split_lines(tap.output())) == Lines{"web\\ hits,dc=eu v=1 2"});
}

TEST_CASE("taps that never read delay nobody, hear what they have missed, and give their places back") {
  const FakeUpstream upstream({.record = false});
  const Daemon daemon(Relay{.url = upstream.url()});
  std::vector<Socket> taps;
  while (taps.size() < 3) taps.push_back(begin_watching(daemon, "/tap"));
  CHECK(daemon.admin("GET", "/tap").status == 429);

  // More than the kernel's buffers and the tap's own can hold.
  const std::string block = join_lines(Lines(16, line_of_size(64 * 1024)));
  for (int count = 0; count < 24; ++count) daemon.send(block);
  daemon.wait_for_database("lines_delivered", std::int64_t{16} * 24);
  // This also outlasts the time after which other clients that do not read are cut off.
  CHECK(daemon.admin("GET", "/top?seconds=2").status == 200);

  for (std::string seen; !seen.contains("# spillway: missed ");) {
    const std::string more = taps.front().receive();
    REQUIRE_FALSE(more.empty());
    seen.erase(0, seen.size() - std::min<std::size_t>(seen.size(), 32)).append(more);
  }
  taps.clear();
  wait_until("a place to be free", [&] { return daemon.admin("HEAD", "/tap").status == 200; });
}

TEST_CASE("a top that is interrupted gives its place back") {
  const FakeUpstream upstream;
  const Daemon daemon(Relay{.url = upstream.url()});
  const Socket first = begin_watching(daemon, "/top?seconds=60");
  Socket second = begin_watching(daemon, "/top?seconds=60");
  CHECK(daemon.admin("HEAD", "/top").status == 429);
  second.close();
  wait_until("a place to be free", [&] { return daemon.admin("HEAD", "/top").status == 200; });
}

TEST_CASE("a stop does not wait for watchers") {
  const FakeUpstream upstream;
  Daemon daemon(Relay{.url = upstream.url(), .database = "shutdown_ms: 3600000"});
  const Socket top = begin_watching(daemon, "/top?seconds=60");
  const Socket tap = begin_watching(daemon, "/tap");
  daemon.stop();
  CHECK(top.receive_until_closed() == Containing{"is closing"});
}

}  // namespace
}  // namespace spillway::test
