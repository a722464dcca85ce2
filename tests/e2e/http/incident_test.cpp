#include <unistd.h>

#include <thread>

#include "e2e/http/client.hpp"
#include "support/influxdb.hpp"

namespace spillway::test {
namespace {

// An application after a bad deploy: `v` has become a string, and a tag holds a request id.
class FaultyApplication {
 public:
  explicit FaultyApplication(const std::string& address) : socket_(Socket::connect(address)) {}

  // Returns how many lines it has sent.
  std::int64_t stop() {
    thread_ = {};
    return sent_;
  }

 private:
  void run(const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(5ms)) {
      ++sent_;
      socket_.send(fmt::format("checkout,host=web1,request_id=r{0} v=\"{0}.5\" {1}\n", sent_, 1000 + sent_));
    }
  }

  const Socket socket_;
  std::int64_t sent_ = 0;
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

TEST_CASE("from alarm to cure: top finds a bad deploy, an edit stops the damage, and a replay undoes it") {
  const InfluxDb influxdb;
  Relay relay{.url = influxdb.url(), .listen = "unix://${DIR}/lines.sock"};
  const Daemon daemon(relay);
  enqueue(daemon, {"checkout,host=web1 v=0.5 1", "cpu,host=web1 v=1 1"});
  drain(daemon);

  FaultyApplication application(daemon.address());
  wait_until("the server to refuse lines", [&] { return daemon.database("dead_letters/lines") > 0; });
  CHECK(daemon.command({"status"}).output == Containing{"field type conflict"});

  const Lines top = split_lines(daemon.command({"top", "--seconds", "1"}).output);
  REQUIRE(top.size() == 4);
  CHECK(top.back().starts_with("checkout "));
  CHECK(top.back() == Containing{" request_id ("});
  CHECK(top.back() == Containing{fmt::format("100% pid {} uid {} (http_tests)", ::getpid(), ::getuid())});

  relay.top_level = "edits: [{measurement: checkout, drop_tags: [request_id], cast: {v: float}}]";
  daemon.configure(relay.yaml());
  REQUIRE(daemon.command({"reload"}).exit_code == 0);
  wait_until("edited lines to be stored", [&] { return influxdb.count("checkout") > 1; });
  REQUIRE(daemon.command({"flush"}).output == Containing{"metrics: "});
  const std::int64_t refused = daemon.database("lines_skipped/rejected");

  CHECK(daemon.command({"replay", "metrics", "--match", "checkout"}).output ==
        fmt::format("metrics: put {} dead letters back in the queue\n", refused));
  const std::int64_t sent = application.stop();
  daemon.wait_for_database("lines_delivered", 2 + sent);
  CHECK(daemon.database("lines_skipped/rejected") == refused);
  CHECK(daemon.database("dead_letters/lines") == 0);
  CHECK(influxdb.count("checkout") == 1 + sent);
  CHECK(influxdb.rows("SELECT host, v FROM checkout WHERE time = 1001") == R"([[1001,"web1",1.5]])");
  CHECK(influxdb.rows("SELECT count(v) FROM checkout WHERE request_id != ''") == "[]");
}

}  // namespace
}  // namespace spillway::test
