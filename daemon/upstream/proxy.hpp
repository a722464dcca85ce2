#pragma once

#include "config/config.hpp"

namespace spillway {

// The proxy to reach a server through. Throws std::runtime_error if the environment names an unusable one.
std::optional<ServerUrl> proxy_for(const ServerUrl& server, const ProxyConfig& config);

}  // namespace spillway
