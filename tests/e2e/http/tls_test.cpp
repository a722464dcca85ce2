// https:// and tls:// listeners.

#include <openssl/prov_ssl.h>
#include <sys/socket.h>

#include <future>

#include "e2e/http/client.hpp"
#include "support/certificates.hpp"
#include "support/influxdb.hpp"
#include "support/tls_socket.hpp"

namespace spillway::test {
namespace {

Relay over_tls(Relay relay, const std::string& more_tls_keys = {}) {
  if (!relay.listen.starts_with("https") && !relay.listen.starts_with("tls")) {
    relay.listen = "tls://127.0.0.1:0";
  }
  relay.listener =
      fmt::format("tls: {{{}, {}}}, {}", certificates().keys_of("server"), more_tls_keys, relay.listener);
  return relay;
}

std::string only_clients_of_ca() {
  return "client_ca_file: " + certificates() / "ca.pem";
}

/// A certificate and its key, in files that a test replaces.
class ServedFiles {
 public:
  ServedFiles() {
    replace("server", ".pem");
    replace("server", ".key");
  }

  void replace(const std::string& name, const std::string& extension) const {
    write_file(directory_ / ("served" + extension), read_file(certificates() / (name + extension)));
  }
  std::string keys() const {
    return fmt::format("cert_file: {0}.pem, key_file: {0}.key", directory_ / "served");
  }

 private:
  TempDirectory directory_;
};

TEST_CASE("https takes one request after another, large or small, over TLS 1.2 and 1.3") {
  const FakeUpstream upstream;
  const Daemon daemon(over_tls({.url = upstream.url(), .listen = "https://127.0.0.1:0"}));
  CHECK(daemon.address().starts_with("https://"));
  Lines sent;
  for (const int version : {TLS1_2_VERSION, TLS1_3_VERSION}) {
    const TlsSocket client = TlsSocket::connect(daemon.address(), {.newest_version = version});
    for (const std::size_t count : {1, 15'000, 2}) {
      const Lines lines = numbered_lines(count, sent.size() + 1);
      client.send(request_text(write_target, join_lines(lines)));
      CHECK(client.receive().starts_with("HTTP/1.1 204"));
      sent.append_range(lines);
    }
    client.send(request_head("/nowhere", "Connection: close\r\n"));
    CHECK(client.receive().starts_with("HTTP/1.1 404"));
    CHECK(client.receive().empty());
  }
  CHECK(upstream.wait_for_lines(sent.size()) == sent);
}

TEST_CASE("the last line of a TLS stream needs its newline unless the sender ends in good order") {
  const FakeUpstream upstream;
  const Daemon daemon(over_tls({.url = upstream.url()}));
  TlsSocket::connect(daemon.address()).send("a v=1 1\ncut v=12");
  daemon.wait_for_listener("lines_skipped/truncated", 1);
  const TlsSocket orderly = TlsSocket::connect(daemon.address());
  orderly.send("b v=2 2");
  orderly.say_goodbye();
  CHECK(upstream.wait_for_lines(2) == Lines{"a v=1 1", "b v=2 2"});
}

TEST_CASE("a TLS sender that had to wait for room loses nothing, though it sends no more") {
  FakeUpstream upstream({.up = false});
  const Daemon daemon(over_tls({.url = upstream.url(), .database = "spool: false, batch_size: 20"}));
  const Lines lines = numbered_lines(3000);
  const TlsSocket client = TlsSocket::connect(daemon.address());
  client.send(join_lines(lines));
  wait_until_full(daemon);
  CHECK(daemon.listener("lines_received") < 3000);
  upstream.start();
  CHECK(upstream.wait_for_lines(lines.size()) == lines);
}

TEST_CASE("a stop reads what a TLS sender has sent, though its queue is full") {
  const FakeUpstream upstream({.up = false});
  Daemon daemon(
      over_tls({.url = upstream.url(), .database = "spool: false, batch_size: 20, shutdown_ms: 1500"}));
  const TlsSocket client = TlsSocket::connect(daemon.address());
  client.send(join_lines(numbered_lines(2000)));
  wait_until_full(daemon);
  CHECK(daemon.listener("lines_received") < 2000);
  daemon.stop(1);
  // With no server and no spool, the count of lost lines is what shows that all were read.
  CHECK(daemon.log() == Containing{"lost 2000 lines"});
}

TEST_CASE("a TLS socket that was passed in holds a sender until the daemon runs") {
  const Socket socket = Socket::bind("tcp://127.0.0.1:0");
  REQUIRE(::listen(socket.descriptor(), SOMAXCONN) == 0);
  const std::string address = "tls://" + socket.authority();
  const FakeUpstream upstream;
  Daemon daemon(Daemon::NotStarted{}, over_tls({.url = upstream.url(), .listen = address}).yaml(),
                activated_by(socket));
  auto sender = std::async(std::launch::async, [&] { TlsSocket::connect(address).send("m v=1 1\n"); });
  daemon.start();
  sender.get();
  CHECK(upstream.wait_for_lines(1) == Lines{"m v=1 1"});
}

TEST_CASE("a failed handshake is counted, and logged once with its sender and its cause") {
  const FakeUpstream upstream;
  const Daemon daemon(over_tls({.url = upstream.url()}, only_clients_of_ca()));
  const auto try_as = [&](const std::string& identity) {
    // In TLS 1.3 a client has finished before the server has judged it.
    CHECK(TlsSocket::connect(daemon.address(), {.identity = identity}).receive().empty());
  };
  daemon.connect().close();  // A probe is no failure.
  try_as("");
  try_as("other-ca");
  CHECK_THROWS(
      TlsSocket::connect(daemon.address(), {.identity = "client", .newest_version = TLS1_1_VERSION}));
  daemon.send("m v=1 1\n");
  for (int count = 0; count < 3; ++count) daemon.send(request_text(write_target, "m v=1 1"));
  daemon.wait_for_listener("tls_handshakes_failed", 7);
  for (const std::string cause : {"it showed no certificate", "its certificate failed verification",
                                  "it offers nothing as new as TLS 1.2", "what it sent is not TLS",
                                  "it sent plain HTTP to a TLS port"}) {
    daemon.wait_for_log(" failed: " + cause);
    CHECK(daemon.log().find(cause) == daemon.log().rfind(cause));
  }
  CHECK(daemon.log() == Containing{"the TLS handshake with 127.0.0.1:"});

  TlsSocket::connect(daemon.address(), {.identity = "client"}).send("good v=1 1\n");
  CHECK(upstream.wait_for_lines(1) == Lines{"good v=1 1"});
}

TEST_CASE("TLS that is sent to a plain port is named as such") {
  const FakeUpstream upstream;
  for (const Relay& relay : {Relay{.url = upstream.url()}, over_http({.url = upstream.url()})}) {
    const Daemon daemon(relay);
    CHECK_THROWS(TlsSocket::connect(daemon.address()));
    daemon.wait_for_log("it sent TLS to a plain port");
    CHECK(daemon.listener("lines_received") == 0);
  }
}

TEST_CASE("stalled handshakes give up their places to a sender that means it") {
  const FakeUpstream upstream;
  const Daemon daemon(over_tls({.url = upstream.url(), .listener = "max_connections: 2"}));
  const Socket silent = daemon.connect();
  const Socket halting = daemon.connect();
  halting.send("\x16\x03\x01");
  daemon.wait_for_listener("connections", 2);
  TlsSocket::connect(daemon.address()).send("m v=1 1\n");
  CHECK(upstream.wait_for_lines(1) == Lines{"m v=1 1"});
  daemon.wait_for_log("another sender needed its place");
}

TEST_CASE("a handshake has a deadline, and an idle TLS stream has none" * doctest::test_suite("heavy")) {
  const FakeUpstream upstream;
  const Daemon daemon(over_tls({.url = upstream.url()}));
  const TlsSocket idle = TlsSocket::connect(daemon.address());
  CHECK(daemon.connect().receive().empty());
  daemon.wait_for_log("it did not finish within 10 s");
  idle.send("m v=1 1\n");
  CHECK(upstream.wait_for_lines(1) == Lines{"m v=1 1"});
}

TEST_CASE("a new certificate is served once its key has come too, and open connections go on") {
  const FakeUpstream upstream;
  const ServedFiles files;
  const Daemon daemon(
      {.url = upstream.url(), .listen = "tls://127.0.0.1:0", .listener = "tls: {" + files.keys() + "}"});
  const TlsSocket earlier = TlsSocket::connect(daemon.address());

  files.replace("renewed-server", ".pem");
  daemon.wait_for_log("the earlier ones stay in use");
  CHECK(TlsSocket::connect(daemon.address()).server_name() == "server");
  CHECK(daemon.command({"check"}).errors == Containing{"key values mismatch"});

  files.replace("renewed-server", ".key");
  daemon.wait_for_log("its TLS files have changed");
  CHECK(TlsSocket::connect(daemon.address()).server_name() == "renewed-server");
  earlier.send("m v=1 1\n");
  CHECK(upstream.wait_for_lines(1) == Lines{"m v=1 1"});
}

TEST_CASE("a TLS listener needs its files, and a plain one may have none") {
  const auto errors_of = [](Relay relay) {
    relay.url = "http://127.0.0.1:1";
    return Daemon(Daemon::NotStarted{}, relay.yaml()).command({"check"}).errors;
  };
  CHECK(errors_of({.listen = "https://127.0.0.1:0"}) == Containing{"tls.cert_file"});
  CHECK(errors_of({.listener = "tls: {" + certificates().keys_of("server") + "}"}) ==
        Containing{"is only for https://"});
}

TEST_CASE(
    "a sidecar delivers through a central daemon over mutual TLS, across restarts and a new certificate") {
  const InfluxDb influx;
  const ServedFiles files;
  const Socket port = Socket::bind("tcp://127.0.0.1:0");
  const std::string url = "https://" + port.authority();
  Daemon central({.url = influx.url(),
                  .listen = url,
                  .listener = fmt::format("tls: {{{}, {}}}", files.keys(), only_clients_of_ca())});
  Daemon sidecar(over_http({.url = url,
                            .connection = fmt::format("tls: {{ca_file: {}, {}}}", certificates() / "ca.pem",
                                                      certificates().keys_of("client")),
                            .database = "batch_size: 50, shutdown_ms: 100"}));
  std::size_t sent = 0;
  const auto send_more = [&] {
    write(sidecar, write_target, join_lines(numbered_lines(500, sent + 1)));
    sent += 500;
  };

  send_more();
  drain(sidecar);
  send_more();
  central.kill();
  send_more();
  sidecar.stop();
  central.start();
  sidecar.start();
  send_more();
  files.replace("renewed-server", ".key");
  files.replace("renewed-server", ".pem");
  central.wait_for_log("its TLS files have changed");
  send_more();
  sidecar.kill();
  sidecar.start();
  send_more();
  drain(sidecar);
  drain(central);
  CHECK(influx.count("m") == static_cast<std::int64_t>(sent));
}

}  // namespace
}  // namespace spillway::test
