#include "upstream/proxy.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/url/ipv4_address.hpp>

#include "base/posix.hpp"
#include "base/text.hpp"

namespace spillway {
namespace {

std::string_view variable(const std::string& name) {
  const std::string_view value = environment(name.c_str());
  return value.empty() ? environment(boost::to_upper_copy(name).c_str()) : value;
}

bool is_in_network(std::string_view host, std::string_view network) {
  const auto address = boost::urls::parse_ipv4_address(host);
  const auto base = boost::urls::parse_ipv4_address(take_until(network, '/'));
  const auto bits = to_integer<unsigned>(network);
  return address && base && bits && *bits <= 32 &&
         std::uint64_t{address->to_uint() ^ base->to_uint()} >> (32 - *bits) == 0;
}

bool is_exempt(const ServerUrl& server) {
  const std::string exemptions = boost::to_lower_copy(std::string(variable("no_proxy")));
  for (std::string_view rest = exemptions; !rest.empty();) {
    std::string_view entry = trim(take_until(rest, ','));
    if (entry == "*" || is_in_network(server.host, entry)) return true;
    entry.remove_prefix(std::min(entry.find_first_not_of("*."), entry.size()));
    for (const std::string& name : {server.host, server.authority()}) {
      if (!entry.empty() && (name == entry || name.ends_with(fmt::format(".{}", entry)))) return true;
    }
  }
  return false;
}

}  // namespace

std::optional<ServerUrl> proxy_for(const ServerUrl& server, const ProxyConfig& config) {
  if (!config.from_environment) return config.url;
  const std::string name = server.tls ? "https_proxy" : "http_proxy";
  if (variable(name).empty() || is_loopback(server.host) || is_exempt(server)) return std::nullopt;
  try {
    return parse_proxy_url(variable(name));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("the variable {} {}", name, error.what()));
  }
}

}  // namespace spillway
