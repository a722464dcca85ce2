#include <fmt/format.h>

#include <system_error>

#include "bench/machine.hpp"
#include "bench/relay.hpp"
#include "support/socket.hpp"

namespace spillway::bench {
namespace {

// What a peer is told: where to listen, where to send, and where to keep its files.
struct Place {
  test::TempDirectory directory;
  test::Socket port = test::Socket::bind("tcp://127.0.0.1:0");
  test::Socket spare_port = test::Socket::bind("tcp://127.0.0.1:0");

  std::string endpoint(Transport transport) const {
    return is_unix(transport) ? directory / "lines.sock" : port.authority();
  }
  std::string address(Transport transport) const { return scheme(transport) + "://" + endpoint(transport); }
};

bool is_listening(const std::string& address) try {
  if (address.starts_with("udp")) return udp_queue(address).has_value();
  test::Socket::connect(address);
  return true;
} catch (const std::system_error&) {
  return false;
}

class Peer : public Relay {
 public:
  Peer(const Launch& launch, const std::function<test::Command(const Launch&, const Place&)>& make_command)
      : address_(place_.address(launch.scenario.transport)),
        process_(make_command(launch, place_), {.wrapper = launch.settings.pinning()}) {
    test::wait_until("the relay to listen", [this] {
      if (!process_.running()) throw std::runtime_error("the relay did not start:\n" + process_.errors());
      return is_listening(address_);
    });
  }

  test::Process& process() override { return process_; }
  std::string address() const override { return address_; }

 private:
  Place place_;
  std::string address_;
  test::Process process_;
};

// It has one way to send, snappy, so that is what it does in the gzip scenarios too.
test::Command vmagent_command(const Launch& launch, const Place& place) {
  const bool http = launch.scenario.transport == Transport::http;
  test::Command command{test::server_binary("vmagent"),
                        "-httpListenAddr=" + (http ? place.port : place.spare_port).authority(),
                        "-remoteWrite.url=" + launch.upstream_url + "/api/v1/write",
                        "-remoteWrite.tmpDataPath=" + place.directory / "queue"};
  if (!http) command.push_back("-influxListenAddr=" + place.port.authority());
  // An open stream occupies one of these, and by default there are four for a core.
  if (!http && launch.scenario.connections > 1) {
    command.push_back(fmt::format("-maxConcurrentInserts={}", launch.scenario.connections + 1));
  }
  return command;
}

// With its default buffer of 10,000 lines it drops what it cannot send at once.
test::Command telegraf_command(const std::string& binary, const Launch& launch, const Place& place) {
  const Scenario& scenario = launch.scenario;
  const std::string input =
      scenario.transport == Transport::http
          ? fmt::format("[[inputs.influxdb_listener]]\nservice_address = \"{}\"", place.port.authority())
          : fmt::format("[[inputs.socket_listener]]\nservice_address = \"{}\"\ndata_format = \"influx\"",
                        place.address(scenario.transport));
  const std::string file = place.directory / "telegraf.conf";
  test::write_file(file, fmt::format(R"([agent]
omit_hostname = true
flush_interval = "1s"
metric_batch_size = 5000
metric_buffer_limit = 1000000
{}
[[outputs.influxdb]]
urls = ["{}"]
skip_database_creation = true
content_encoding = "{}"
)",
                                     input, launch.upstream_url, scenario.gzip ? "gzip" : "identity"));
  return {binary, "--config", file};
}

test::Command bare_copy_command(const Launch& launch, const Place& place) {
  return {built_file("spillway_bare_copy"), scheme(launch.scenario.transport),
          place.endpoint(launch.scenario.transport), place.directory / "spool", launch.upstream_url};
}

}  // namespace

RelayKind vmagent_relay() {
  return {.name = "vmagent",
          .can_run = [](const Scenario& scenario) { return !is_unix(scenario.transport); },
          .start = [](const Launch& launch) { return std::make_unique<Peer>(launch, vmagent_command); },
          .splits_fields = true};
}

RelayKind telegraf_relay(const std::string& binary) {
  return {"telegraf", [](const Scenario& scenario) { return !scenario.backlog && scenario.databases == 1; },
          [binary](const Launch& launch) {
            return std::make_unique<Peer>(launch, std::bind_front(telegraf_command, binary));
          }};
}

RelayKind bare_copy_relay() {
  return {"bare-copy",
          [](const Scenario& scenario) {
            return scenario.transport != Transport::http && !scenario.gzip && !scenario.backlog;
          },
          [](const Launch& launch) { return std::make_unique<Peer>(launch, bare_copy_command); }};
}

}  // namespace spillway::bench
