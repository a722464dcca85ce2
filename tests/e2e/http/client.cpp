#include "e2e/http/client.hpp"

#include <boost/url/url_view.hpp>

namespace spillway::test {

Relay over_http(Relay relay) {
  relay.listen = "http://127.0.0.1:0";
  return relay;
}

std::string with_databases(const std::string& url, const std::string& rest, const std::string& listener) {
  return fmt::format(R"(listeners: [{{listen: "http://127.0.0.1:0", {}}}]
connections: {{main: {{url: "{}"}}}}
defaults: {{connection: main, flush_interval_ms: 20, base_retry_delay_ms: 5, max_retry_delay_ms: 50}}
{}
)",
                     listener, url, rest);
}

Response post(const Daemon& daemon, const std::string& target, const std::string& body,
              const Headers& headers) {
  return http_call("POST", daemon.address(), target, body, headers);
}

void write(const Daemon& daemon, const std::string& target, const std::string& body, const Headers& headers) {
  const Response response = post(daemon, target, body, headers);
  INFO(target, ": ", response.body);
  REQUIRE(response.status == 204);
}

Lines lines_for(const FakeUpstream& upstream, const std::string& database) {
  std::string text;
  for (const Request& request : upstream.requests()) {
    if (parameter(request, "db") == database) text += request.body;
  }
  return split_lines(text);
}

std::string parameter(const Request& request, const std::string& name) {
  const boost::urls::url_view target(request.target);
  const auto parameters = target.params();
  const auto found = parameters.find(name);
  return found == parameters.end() ? "" : (*found).value;
}

void check_nothing_kept(const Daemon& daemon, const FakeUpstream& upstream, const Headers& headers) {
  CHECK(daemon.listener("lines_received") == 0);
  // Order is kept, so anything that was queued would come out ahead of this.
  write(daemon, write_target, "last v=1 1", headers);
  CHECK(upstream.wait_for_lines(1) == Lines{"last v=1 1"});
}

std::string request_head(const std::string& target, const std::string& headers) {
  return fmt::format("POST {} HTTP/1.1\r\nHost: localhost\r\n{}\r\n", target, headers);
}

std::string request_text(const std::string& target, const std::string& body) {
  return request_head(target, fmt::format("Content-Length: {}\r\n", body.size())) + body;
}

Response HttpConnection::response() {
  constexpr std::string_view blank_line = "\r\n\r\n";
  while (!unread_.contains(blank_line)) {
    if (!read_more()) return {};
  }
  const std::size_t head_size = unread_.find(blank_line) + blank_line.size();
  Response response{.status = std::stoi(unread_.substr(unread_.find(' ')))};
  for (const std::string& line : split_lines(std::string_view(unread_).substr(0, head_size))) {
    const std::size_t colon = line.find(": ");
    if (colon == std::string::npos) continue;
    response.headers[lower_case(line.substr(0, colon))] = line.substr(colon + 2, line.size() - colon - 3);
  }

  const auto length = response.headers.find("content-length");
  const std::size_t body_size = length == response.headers.end() ? 0 : std::stoul(length->second);
  while (unread_.size() < head_size + body_size) {
    if (!read_more()) return {};
  }
  response.body = unread_.substr(head_size, body_size);
  unread_.erase(0, head_size + body_size);
  return response;
}

bool HttpConnection::read_more() {
  const std::string piece = receive();
  unread_ += piece;
  return !piece.empty();
}

}  // namespace spillway::test
