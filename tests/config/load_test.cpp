#include "config/load.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <cstdlib>

#include "base/text.hpp"

namespace spillway::test {
namespace {

const std::string smallest = R"(listeners:
  - listen: unix://lines.sock
connections:
  main: {url: "http://127.0.0.1:8086"}
databases:
  metrics: {connection: main}
)";

Config parse(const std::string& yaml) {
  return parse_config({"f.yaml", yaml, "/etc/here"});
}

std::string faults_of(const std::string& yaml) {
  try {
    parse(yaml);
  } catch (const ConfigError& error) {
    return error.what();
  }
  return "none";
}

void set_variable(const char* name, const char* value) {
  ::setenv(name, value, 1);  // NOLINT(concurrency-mt-unsafe): no other thread runs.
}

TEST_CASE("the smallest file gets the documented defaults") {
  const Config config = parse(smallest);
  CHECK(config.listeners.at(0).listen.text() == "unix:///etc/here/lines.sock");
  CHECK(config.listeners.at(0).databases == std::vector<std::string>{"metrics"});
  const DatabaseConfig& database = config.databases.at(0);
  CHECK(database.upstream_name == "metrics");
  CHECK(database.flush.batch_size == 5000);
  CHECK_FALSE(database.flush.max_retries);
  CHECK(database.spool.on_disk);
  CHECK(database.spool.max_bytes == 1_GiB);
  CHECK(config.admin.listen.text() == "http://127.0.0.1:8095");
}

TEST_CASE("HOSTNAME need not be exported") {
  std::array<char, 256> name{};
  REQUIRE(::gethostname(name.data(), name.size()) == 0);
  const std::string yaml = smallest + "tags: {host: '${HOSTNAME}'}";
  set_variable("HOSTNAME", "exported");
  CHECK(parse(yaml).listeners.at(0).tags.at("host") == "exported");
  ::unsetenv("HOSTNAME");  // NOLINT(concurrency-mt-unsafe): no other thread runs.
  CHECK(parse(yaml).listeners.at(0).tags.at("host") == name.data());
}

TEST_CASE("all faults are reported at once, each with file, line and key") {
  CHECK(
      faults_of(R"(listeners:
  - listen: 127.0.0.1:8094
    database: metrcs
connections:
  main: {url: "http://me:secret@db", api: v4}
databases:
  metrics:
    connection: main
    batch_size: 0
    flush_intervall_ms: 5
    no_sync: [1]
    connection: other
)") ==
      R"(f.yaml:2: listeners[0].listen: must start with tcp://, tls://, udp://, unix://, unixgram://, http:// or https://
f.yaml:3: listeners[0].database: there is no database named "metrcs"; did you mean metrics?
f.yaml:5: connections.main.url: cannot hold credentials; use the keys username and password
f.yaml:5: connections.main.api: must be one of v1, v2, v3, victoriametrics, not "v4"
f.yaml:9: databases.metrics.batch_size: must be a whole number from 1 to 1000000000, not "0"
f.yaml:10: databases.metrics.flush_intervall_ms: is not a known key; did you mean flush_interval_ms?
f.yaml:11: databases.metrics.no_sync: must be a single value, not a list or a mapping
f.yaml:12: databases.metrics.connection: is repeated)");
}

TEST_CASE("each kind of fault names its cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "listeners: is required"},
      {"just text", "must be a mapping"},
      {smallest + "---\ntags: {}\n", "a second document"},
      {smallest + "log:\n\tlevel: info\n", "f.yaml:8: "},
      {smallest + "  other: {connection: main}\n", "listeners[0].database: is required"},
      {smallest + "tags: {dir: 'x\\'}\n", "tags.dir: has a backslash at its end"},
      {smallest + "routes: [{measurement: a}]\n", "routes[0].to: is required"},
      {smallest + "routes: [{to: [metrics, metrics]}]\n", "names a database twice"},
      {smallest + "defaults: {spool: {max_bytes: lots}}\n", "must be a size from 1KiB"},
      {smallest + "defaults: {flush_interval: 1s}\n", "did you mean flush_interval_ms?"},
      {smallest + "admin: {token: a, token_file: b}\n", "cannot be set together with token"},
      {smallest + "admin: {token_file: /nowhere}\n", "cannot open /nowhere"},
      {smallest + "state_directory: ${SPILLWAY_TEST_UNSET}\n", "the variable SPILLWAY_TEST_UNSET is not set"},
      {smallest + "max_databases:\u00A05\n", "f.yaml:7: holds a no-break space"},
      {smallest + "log.level: info\n", "nest it"},
      {"```yaml\n" + smallest, "Markdown fence"},
      {smallest + "defaults: &loop {<<: *loop}\n", "too many keys or merges"},
  };
  for (const auto& [yaml, cause] : cases) {
    const std::string faults = faults_of(yaml);
    CHECK_MESSAGE(faults.contains(cause), faults);
  }
}

TEST_CASE("lines may end in a carriage return alone") {
  std::string yaml = smallest;
  std::ranges::replace(yaml, '\n', '\r');
  CHECK(parse(yaml).in_effect == parse(smallest).in_effect);
}

TEST_CASE("a database's own keys win over the defaults, key by key") {
  const Config config = parse(R"(
listeners: [{listen: "http://:0"}]
connections: {main: {url: [http://a/prefix/, "https://[::A]"]}}
defaults: {connection: main, batch_size: 7, spool: {max_bytes: 1.5 MiB, fsync: interval}}
databases:
  a: &shared {spool: {fsync: acked}, database: x, write_opts: {database: y}}
  b: {<<: *shared, batch_size: 8}
  c: {spool: no}
  "*":
)");
  CHECK(config.databases.at(0).spool.max_bytes == 1536_KiB);
  CHECK(config.databases.at(0).spool.sync_before_ack);
  CHECK(config.databases.at(1).flush.batch_size == 8);
  CHECK(config.databases.at(1).upstream_name == "y");
  CHECK_FALSE(config.databases.at(2).spool.on_disk);
  CHECK(config.database_template.at(0).flush.batch_size == 7);
  CHECK(config.databases.at(0).connection.urls.at(0).text() == "http://a:80/prefix");
  CHECK(config.databases.at(0).connection.urls.at(1).text() == "https://[::a]:443");
}

TEST_CASE("a variable fills in a value, and cannot alter the structure") {
  set_variable("SPILLWAY_TEST_ODD", "a: b, ${c} #d");
  set_variable("SPILLWAY_TEST_EMPTY", "");
  const Config config = parse(smallest + R"(tags:
  odd: <${SPILLWAY_TEST_ODD}>
  fallback: ${SPILLWAY_TEST_EMPTY:-x}${SPILLWAY_TEST_UNSET:-y}
  plain: $${NAME} $5
)");
  CHECK(config.listeners.at(0).tags ==
        StringMap{{"odd", "<a: b, ${c} #d>"}, {"fallback", "xy"}, {"plain", "${NAME} $5"}});
}

TEST_CASE("an empty variable leaves a key out only if it says so") {
  set_variable("SPILLWAY_TEST_EMPTY", "");
  CHECK(faults_of(smallest + "admin: {token: '${SPILLWAY_TEST_EMPTY}'}").contains("its variable is empty"));
  CHECK_FALSE(parse(smallest + "admin: {token: '${SPILLWAY_TEST_EMPTY:-}'}").admin.token);
}

TEST_CASE("secrets show neither in the settings in effect nor in a fault") {
  const std::string start =
      "listeners: [{listen: 'tcp://:0'}]\ndatabases: {d: {connection: c}}\nconnections:\n  c: ";
  const std::string shown = parse(start +
                                  "{url: 'http://a', token: s3cret, headers: {X-Key: s3cret}, "
                                  "proxy: 'http://me:s3cret@proxy:1'}")
                                .in_effect;
  CHECK(shown.contains("token: (hidden)"));
  CHECK_FALSE(shown.contains("s3cret"));
  for (const char* keys :
       {"{url: 'http://a?p=s3cret'}", "{url: 'http://a', token:s3cret}",
        R"({url: 'http://a', token: "s3cret\n"})", "{url: 'http://a', token: '${s3cret'}"}) {
    const std::string faults = faults_of(start + keys);
    CHECK(faults != "none");
    CHECK_FALSE(faults.contains("s3cret"));
  }
}

TEST_CASE("a file saved on Windows reads like a clean one") {
  std::string windows = "\xEF\xBB\xBF";
  for (std::string_view rest = smallest; !rest.empty();) (windows += take_until(rest, '\n')) += " \r\n";
  CHECK(parse(windows).in_effect == parse(smallest).in_effect);
}

TEST_CASE("addresses may be IPv6, with or without brackets") {
  CHECK(parse_address("udp://[::1]:8094") == parse_address("udp://::1:8094"));
  CHECK(parse_address("tcp://:::0").text() == "tcp://[::]:0");
  CHECK_THROWS(parse_address("tcp://localhost"));
  CHECK_THROWS(parse_address("tcp://localhost:65536"));
}

}  // namespace
}  // namespace spillway::test
