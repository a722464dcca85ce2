#include "config/address.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/url/parse.hpp>
#include <stdexcept>

#include "base/names.hpp"
#include "base/text.hpp"

namespace spillway {
namespace {

namespace urls = boost::urls;

constexpr auto transports = std::to_array<Named<Transport>>({
    {"tcp", Transport::tcp},
    {"udp", Transport::udp},
    {"unix", Transport::unix_stream},
    {"unixgram", Transport::unix_datagram},
    {"http", Transport::http},
});
constexpr auto transports_over_tls = std::to_array<Named<Transport>>({
    {"tls", Transport::tcp},
    {"https", Transport::http},
});

std::string_view without_brackets(std::string_view host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

std::string host_and_port(std::string_view host, std::uint16_t port) {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

}  // namespace

std::string Address::text() const {
  const std::string_view scheme =
      tls ? name_of(transports_over_tls, transport) : name_of(transports, transport);
  return fmt::format("{}://{}", scheme, is_unix() ? path : host_and_port(host, port));
}

// Not a URL parser's job: a path is taken as it is, and ${HOST}:8094 must work for a bare IPv6 address.
Address parse_address(std::string_view text) {
  const std::string_view scheme = take_until(text, ':');
  const auto over_tls = value_named(transports_over_tls, scheme);
  const auto transport = over_tls ? over_tls : value_named(transports, scheme);
  if (!transport || !text.starts_with("//")) {
    throw std::runtime_error(
        "must start with tcp://, tls://, udp://, unix://, unixgram://, http:// or https://");
  }
  text.remove_prefix(2);
  Address address{.transport = *transport, .tls = over_tls.has_value()};
  if (address.is_unix()) {
    if (text.empty()) throw std::runtime_error("needs a path, as in unix:///run/spillway/lines.sock");
    address.path = text;
    return address;
  }
  if (text.ends_with('/')) text.remove_suffix(1);
  const std::size_t colon = text.rfind(':');
  const auto port = to_integer<std::uint16_t>(text.substr(colon + 1));
  if (colon == std::string_view::npos || !port) {
    throw std::runtime_error("must end in a port from 0 to 65535, as in 127.0.0.1:8094");
  }
  address.host = colon == 0 ? "0.0.0.0" : without_brackets(text.substr(0, colon));
  address.port = *port;
  return address;
}

std::string ServerUrl::authority() const {
  return host_and_port(host, port);
}

std::string ServerUrl::text() const {
  return fmt::format("{}://{}{}", tls ? "https" : "http", authority(), path);
}

ServerUrl parse_server_url(std::string_view text) {
  const auto url = urls::parse_uri(text);
  if (!url || (url->scheme_id() != urls::scheme::http && url->scheme_id() != urls::scheme::https) ||
      url->encoded_host().empty()) {
    throw std::runtime_error("must be a URL such as http://127.0.0.1:8086 or https://influx.example.com");
  }
  if (url->has_query() || url->has_fragment()) throw std::runtime_error("cannot have a '?' or '#' part");
  if (url->has_port() && url->port_number() == 0) throw std::runtime_error("needs a port from 1 to 65535");

  ServerUrl server{
      .tls = url->scheme_id() == urls::scheme::https,
      .host = boost::to_lower_copy(url->host_address()),
      .port = url->port_number(),
      .path = std::string(url->encoded_path()),
      .user = url->user(),
      .password = url->password(),
  };
  if (server.port == 0) server.port = server.tls ? 443 : 80;
  while (server.path.ends_with('/')) server.path.pop_back();
  return server;
}

ServerUrl parse_proxy_url(std::string_view text) {
  ServerUrl proxy = parse_server_url(fmt::format("{}{}", text.contains("://") ? "" : "http://", text));
  if (proxy.tls) {
    throw std::runtime_error("must be an http:// proxy; https:// servers are tunnelled through it");
  }
  return proxy;
}

bool is_loopback(std::string_view host) {
  host = without_brackets(host);
  if (const auto v4 = urls::parse_ipv4_address(host)) return v4->is_loopback();
  if (const auto v6 = urls::parse_ipv6_address(host)) {
    return v6->is_loopback() || (v6->is_v4_mapped() && v6->to_bytes()[12] == 127);
  }
  return host == "localhost";
}

}  // namespace spillway
