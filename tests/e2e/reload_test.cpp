#include <atomic>
#include <future>

#include "e2e/common.hpp"

namespace spillway::test {
namespace {

std::string with_databases(const std::string& url, const std::string& listeners,
                           const std::string& databases) {
  return fmt::format(R"(
listeners: [{}]
connections: {{main: {{url: "{}"}}}}
defaults: {{connection: main, flush_interval_ms: 20, max_retry_delay_ms: 100}}
databases: {{{}}}
)",
                     listeners, url, databases);
}

const std::string to_metrics = "{listen: 'unix://${DIR}/metrics.sock', database: metrics}";
const std::string to_extra = "{listen: 'unix://${DIR}/extra.sock', database: extra}";

TEST_CASE("a reload during an outage keeps the connection and the waiting lines") {
  FakeUpstream upstream({.up = false});
  Relay relay{.url = upstream.url()};
  SUBCASE("on disk") {}
  SUBCASE("in memory") {
    relay.database = "spool: false";
  }
  Daemon daemon(relay);
  const Socket sender = daemon.connect();
  sender.send(join_lines(numbered_lines(500)));
  daemon.wait_for_database("lines_pending", 500);
  CHECK(daemon.reload(relay.yaml()));
  sender.send(join_lines(numbered_lines(500, 501)));
  upstream.start();
  CHECK(upstream.wait_for_lines(1000) == numbered_lines(1000));
  daemon.wait_for_database("lines_delivered", 1000);
}

TEST_CASE("waiting lines go to the URL that a reload names") {
  const FakeUpstream wrong({.up = false});
  const FakeUpstream right;
  Daemon daemon({.url = wrong.url()});
  enqueue(daemon, numbered_lines(10));
  daemon.wait_for_state("retrying");
  CHECK(daemon.reload(Relay{.url = right.url()}.yaml()));
  CHECK(right.wait_for_lines(10) == numbered_lines(10));
}

TEST_CASE("a reload that cannot be carried out changes nothing, and says why") {
  const FakeUpstream upstream;
  const FakeUpstream other;
  Daemon daemon({.url = upstream.url()});
  Relay bad{.url = other.url()};
  std::string cause;
  SUBCASE("a misspelt key") {
    bad.database = "batch_sise: 1";
    cause = "batch_sise";
  }
  SUBCASE("another state directory") {
    bad.top_level = "state_directory: ${DIR}/elsewhere";
    cause = "state_directory";
  }
  SUBCASE("a port that is taken") {
    bad.listen = "tcp://" + other.authority();
    cause = other.authority();
  }
  CHECK_FALSE(daemon.reload(bad.yaml()));
  CHECK(daemon.stats()["reload/last_error"].dump() == Containing{cause});
  daemon.wait_for_log(cause);
  enqueue(daemon, numbered_lines(1));
  CHECK(upstream.wait_for_lines(1) == numbered_lines(1));
}

TEST_CASE("a removed database keeps its spool, which is reported until the database is back") {
  FakeUpstream upstream({.up = false});
  const std::string one = with_databases(upstream.url(), to_metrics, "metrics: {}");
  const std::string two =
      with_databases(upstream.url(), to_metrics + "," + to_extra, "metrics: {}, extra: {}");
  Daemon daemon(one);
  REQUIRE(daemon.reload(two));
  const std::string extra_address = daemon.address(1);
  send_to(extra_address, join_lines(numbered_lines(5)));
  daemon.wait_for_database("lines_pending", 5, "extra");

  REQUIRE(daemon.reload(one));
  wait_until("the report", [&] { return daemon.stats()["unclaimed_spools"].dump() == R"(["extra"])"; });
  CHECK_THROWS(Socket::connect(extra_address));

  REQUIRE(daemon.reload(two));
  upstream.start();
  CHECK(upstream.wait_for_lines(5) == numbered_lines(5));
  CHECK(daemon.stats()["unclaimed_spools"].dump() == "[]");
}

TEST_CASE("a reload that enlarges a full spool lets its senders go on") {
  const FakeUpstream upstream({.up = false});
  Daemon daemon({.url = upstream.url(), .database = "spool: {max_bytes: 1MiB}"});
  auto sending = std::async(std::launch::async, [&] { daemon.send(join_lines(wide_lines(3000))); });
  wait_until_full(daemon);
  CHECK(daemon.reload(Relay{.url = upstream.url()}.yaml()));
  sending.get();
  daemon.wait_for_database("lines_pending", 3000);
}

TEST_CASE("a listener's new settings apply without closing its connections") {
  const FakeUpstream upstream;
  Daemon daemon({.url = upstream.url()});
  const Socket sender = daemon.connect();
  sender.send("m v=1 1\nm v=2");
  daemon.wait_for_listener("lines_routed", 1);
  CHECK(daemon.reload(Relay{.url = upstream.url(), .top_level = "tags: {site: b}"}.yaml()));
  sender.send(" 2\n");
  CHECK(upstream.wait_for_lines(2) == Lines{"m v=1 1", "m,site=b v=2 2"});
}

TEST_CASE("a hundred reloads under load, bad files among them, lose no line and close no connection") {
  const FakeUpstream upstream;
  Daemon daemon({.url = upstream.url()});
  const Socket sender = daemon.connect();
  // The sender's pace bounds the load, and its writes end in the middle of lines.
  const std::string text = join_lines(numbered_lines(100'000));
  std::atomic<std::size_t> percent_done = 0;
  auto sending = std::async(std::launch::async, [&] {
    for (std::size_t sent = 0; sent < text.size(); sent += 1000) {
      wait_until("the next reload", [&] { return sent * 100 <= (percent_done + 1) * text.size(); });
      sender.send(std::string_view(text).substr(sent, 1000));
    }
  });

  for (; percent_done < 100; ++percent_done) {
    const std::size_t batch_size = percent_done % 4 * 500;  // 0 is out of range.
    const Relay relay{.url = upstream.url(), .database = fmt::format("batch_size: {}", batch_size)};
    CHECK(daemon.reload(relay.yaml()) == (batch_size > 0));
  }
  sending.get();
  daemon.wait_for_database("lines_delivered", 100'000);
  CHECK(upstream.lines() == split_lines(text));
  CHECK_FALSE(sender.closed_by_peer());
}

}  // namespace
}  // namespace spillway::test
