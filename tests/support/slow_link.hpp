#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

namespace spillway::test {

struct LinkOptions {
  /// Towards the server, shared by all connections. With 0 there is no limit.
  std::uint64_t bytes_per_second = 0;
  /// Added to each round trip, half in each direction.
  std::chrono::milliseconds latency{};
};

/// A TCP proxy on loopback that stands in for a slow or distant network. Under a limit on the rate its
/// receive buffer is small, so a sender sees its bytes acknowledged about as fast as they are carried.
class SlowLink {
 public:
  /// `upstream_authority` is 127.0.0.1:PORT.
  SlowLink(const std::string& upstream_authority, LinkOptions options);
  ~SlowLink();

  std::string url() const;
  /// Towards the server.
  std::uint64_t bytes_carried() const;

 private:
  class Proxy;
  std::unique_ptr<Proxy> proxy_;
};

}  // namespace spillway::test
