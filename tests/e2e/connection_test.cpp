#include <sys/socket.h>

#include <filesystem>
#include <fstream>
#include <future>

#include "e2e/common.hpp"
#include "support/certificates.hpp"

namespace spillway::test {
namespace {

namespace fs = std::filesystem;

std::string trusting(const std::string& authority) {
  return "ca_file: " + certificates() / (authority + ".pem");
}

/// Sends a line, and says whether the first attempt brought it to the server.
bool delivers(const UpstreamOptions& server, const std::string& tls) {
  const FakeUpstream upstream(server);
  const Daemon daemon({.url = upstream.url(), .connection = "tls: {" + tls + "}", .database = no_timer});
  enqueue(daemon, numbered_lines(1));
  const bool flushed = daemon.admin("POST", "/flush").status == 200;
  CHECK(upstream.requests().size() == (flushed ? 1 : 0));
  CHECK(daemon.database("lines_pending") == (flushed ? 0 : 1));
  return flushed;
}

TEST_CASE("a TLS server must be vouched for by the configured authority, under its own name") {
  CHECK(delivers(certificates().server("server"), trusting("ca")));
  CHECK_FALSE(delivers(certificates().server("server"), ""));
  CHECK_FALSE(delivers(certificates().server("server"), trusting("other-ca")));
  CHECK_FALSE(delivers(certificates().server("other-server"), trusting("ca")));
}

/// Grants the first CONNECT that comes to `proxy`, carries bytes until either side closes, and returns it.
std::string tunnel(const Socket& proxy, const std::string& server_authority) {
  const Socket client = proxy.accept();
  std::string request;
  while (!request.contains("\r\n\r\n")) request += client.receive();
  const Socket server = Socket::connect("tcp://" + server_authority);
  client.send("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
  const auto carry = [](const Socket& from, const Socket& to) {
    for (std::string bytes = from.receive(); !bytes.empty(); bytes = from.receive()) to.send(bytes);
    ::shutdown(to.descriptor(), SHUT_WR);
  };
  auto answers = std::async(std::launch::async, carry, std::cref(server), std::cref(client));
  carry(client, server);
  answers.wait();
  return request;
}

TEST_CASE("a proxy's password goes to the proxy, and not through its tunnel") {
  const FakeUpstream upstream(certificates().server("server"));
  const Socket proxy = Socket::bind("tcp://127.0.0.1:0");
  REQUIRE(::listen(proxy.descriptor(), 1) == 0);
  auto connect_request = std::async(std::launch::async, tunnel, std::cref(proxy), upstream.authority());
  Daemon daemon(
      {.url = upstream.url(),
       .connection = fmt::format("tls: {{{}}}, proxy: 'user:secret@{}'", trusting("ca"), proxy.authority())});
  enqueue(daemon, numbered_lines(1));
  drain(daemon);
  daemon.kill();
  const Containing password{"dXNlcjpzZWNyZXQ="};
  CHECK(connect_request.get() == password);
  CHECK(upstream.requests().at(0).header("proxy-authorization") != password);
}

TEST_CASE("a server that asks for a client certificate gets the configured one") {
  const UpstreamOptions server = certificates().server("server", certificates() / "ca.pem");
  const std::string identity =
      fmt::format(", cert_file: {0}.pem, key_file: {0}.key", certificates() / "client");
  CHECK(delivers(server, trusting("ca") + identity));
  CHECK_FALSE(delivers(server, trusting("ca")));
}

TEST_CASE("a connection is reused, and one that the server closed costs no retry") {
  FakeUpstream upstream(certificates().server("server"));
  const Daemon daemon({.url = upstream.url(), .connection = "tls: {" + trusting("ca") + "}"});
  for (const int line : {1, 2, 3}) {
    if (line == 3) {
      upstream.stop();
      upstream.start();
    }
    enqueue(daemon, numbered_lines(1, line));
    drain(daemon);
  }
  const auto requests = upstream.requests();
  CHECK(requests.at(0).connection == requests.at(1).connection);
  CHECK(daemon.database("total_retries") == 0);
}

TEST_CASE("databases on one TLS server share its sockets, and so one handshake") {
  const FakeUpstream upstream(certificates().server("server"));
  const Daemon daemon(fmt::format(R"(
listeners: [{{listen: "http://127.0.0.1:0"}}]
connections: {{main: {{url: "{}", tls: {{{}}}}}}}
databases: {{"*": {{connection: main}}}}
)",
                                  upstream.url(), trusting("ca")));
  for (int index = 0; index < 40; ++index) {
    const std::string target = fmt::format("/write?db=d{}&sync=true", index);
    REQUIRE(http_call("POST", daemon.address(), target, "m v=1 1").status == 204);
  }
  CHECK(upstream.requests().front().connection == upstream.requests().back().connection);
}

TEST_CASE("a replaced certificate authority is used without a reload") {
  const FakeUpstream upstream(certificates().server("server"));
  const TempDirectory folder;
  write_file(folder / "ca.pem", read_file(certificates() / "other-ca.pem"));
  const Daemon daemon({.url = upstream.url(), .connection = "tls: {ca_file: " + folder / "ca.pem" + "}"});
  enqueue(daemon, numbered_lines(1));
  daemon.wait_for_log("certificate failed verification");
  write_file(folder / "ca.pem", read_file(certificates() / "ca.pem"));
  daemon.wait_for_database("lines_delivered", 1);
}

TEST_CASE("a token file is followed through a swapped symlink, and an empty one keeps the old token") {
  const TempDirectory secrets;
  const auto publish = [&](const std::string& version, const std::string& content) {
    write_file(secrets / version, content);
    fs::create_symlink(version, secrets / "next");
    fs::rename(secrets / "next", secrets / "token");
  };
  FakeUpstream upstream;
  const auto demand = [&](const std::string& token) {
    upstream.answer_with([=](const Request& request) {
      return Answer{.status = request.header("authorization") == "Token " + token ? 204 : 401};
    });
  };
  publish("v1", "first-s3cret\n");
  demand("first-s3cret");
  const Daemon daemon(
      {.url = upstream.url(), .connection = "api: v2, org: o, token_file: " + secrets / "token"});
  enqueue(daemon, numbered_lines(10));
  drain(daemon);

  demand("second-s3cret");
  enqueue(daemon, numbered_lines(10, 11));
  daemon.wait_for_state("misconfigured");
  publish("v2", "  second-s3cret\n");
  drain(daemon);

  publish("v3", "");
  enqueue(daemon, numbered_lines(10, 21));
  CHECK(upstream.wait_for_lines(30) == numbered_lines(30));
  CHECK(daemon.log() + daemon.stats().dump() != Containing{"s3cret"});
}

TEST_CASE("traffic follows a name to its new address although the old one still answers") {
  const FakeUpstream old_server({.address = "127.0.0.2:0"});
  const std::string port = old_server.authority().substr(old_server.authority().find(':'));
  const FakeUpstream new_server({.address = "127.0.0.3" + port});
  const TempDirectory etc;
  write_file(etc / "hosts", "127.0.0.2 database.test\n");
  write_file(etc / "nsswitch.conf", "hosts: files\n");
  const Daemon daemon({.url = "http://database.test" + port, .connection = "max_connection_age_ms: 300"},
                      {.environment = {{"ETC", etc.path()}},
                       .wrapper = after_private_mounts(
                           "for f in hosts nsswitch.conf; do mount --bind $ETC/$f /etc/$f; done")});
  enqueue(daemon, numbered_lines(1));
  old_server.wait_for_lines(1);

  std::fstream(etc / "hosts") << "127.0.0.3";  // In place, because the mount holds on to the file.
  wait_until("traffic to move", [&] {
    enqueue(daemon, numbered_lines(1));
    return !new_server.lines().empty();
  });
  CHECK(daemon.database("total_retries") == 0);
}

}  // namespace
}  // namespace spillway::test
