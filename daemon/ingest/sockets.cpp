#include "ingest/sockets.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <netdb.h>
#include <systemd/sd-daemon.h>

#include <cstring>

namespace spillway {
namespace {

// The kernel cuts this to net.core.rmem_max. Only this stands between a burst of datagrams and their loss.
constexpr int datagram_buffer_bytes = 16 << 20;

struct Endpoint {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
};

int socket_type(const Address& address) {
  return address.is_datagram() ? SOCK_DGRAM : SOCK_STREAM;
}

Endpoint resolve(const Address& address) {
  Endpoint endpoint;
  if (address.is_unix()) {
    const sockaddr_un path = unix_address(address.path);
    std::memcpy(&endpoint.storage, &path, endpoint.size = sizeof path);
    return endpoint;
  }
  // Where localhost has two addresses, senders that know only one know this.
  const std::string host = address.host == "localhost" ? "127.0.0.1" : address.host;
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = socket_type(address)};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(address.port).c_str(), &hints, &found)) {
    throw std::runtime_error(fmt::format("cannot listen on {}: {}", address.text(), ::gai_strerror(error)));
  }
  std::memcpy(&endpoint.storage, found->ai_addr, endpoint.size = found->ai_addrlen);
  ::freeaddrinfo(found);
  return endpoint;
}

bool is_bound_to(int socket, const Address& address) {
  const int type = socket_type(address);
  if (address.is_unix()) return ::sd_is_socket_unix(socket, type, -1, address.path.c_str(), 0) > 0;
  const auto matches = [&](const Address& candidate) {
    Endpoint endpoint = resolve(candidate);
    return address.port != 0 && ::sd_is_socket_sockaddr(socket, type, endpoint.get(), endpoint.size, -1) > 0;
  };
  // A bare port in a socket unit means every address of both families.
  return matches(address) || (address.host == "0.0.0.0" && matches({address.transport, "::", address.port}));
}

std::uint16_t port_of(int socket) {
  Endpoint endpoint;
  ::getsockname(socket, endpoint.get(), &endpoint.size);
  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  return ntohs(reinterpret_cast<sockaddr_in*>(endpoint.get())->sin_port);
}

BoundSocket bind(const ListenerConfig& config) {
  const Address& address = config.listen;
  const auto fail = [&] { throw_errno("cannot listen on", address.text()); };
  Endpoint endpoint = resolve(address);
  BoundSocket bound{Descriptor(::socket(endpoint.storage.ss_family,
                                        socket_type(address) | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)),
                    address};
  const int socket = bound.descriptor.get();
  if (socket < 0) fail();

  if (address.is_unix()) {
    clear_socket_path(address.path);
    SocketFile::keep_private(socket);
  } else if (!address.is_datagram()) {
    set_socket_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    set_socket_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  }
  if (address.transport == Transport::udp) {
    set_socket_option(socket, SOL_SOCKET, SO_RCVBUF, datagram_buffer_bytes);
  }
  if (::bind(socket, endpoint.get(), endpoint.size) != 0) fail();
  if (address.is_unix()) {
    bound.file = std::make_unique<SocketFile>(address.path);
    bound.file->allow(config.mode, config.group);
  } else {
    bound.address.port = port_of(socket);
  }
  if (!address.is_datagram() && ::listen(socket, SOMAXCONN) != 0) fail();
  return bound;
}

}  // namespace

Sockets::Sockets() {
  const int count = ::sd_listen_fds(0);
  for (int index = 0; index < count; ++index) inherited_.push_back({Descriptor(SD_LISTEN_FDS_START + index)});
}

BoundSocket Sockets::open(const ListenerConfig& config) {
  for (auto& [descriptor, used] : inherited_) {
    if (!is_bound_to(descriptor.get(), config.listen)) continue;
    // The original stays, in case one reload removes the listener and another brings it back.
    Descriptor copy(::fcntl(descriptor.get(), F_DUPFD_CLOEXEC, 0));
    if (!copy || ::fcntl(copy.get(), F_SETFL, O_NONBLOCK) != 0) {
      throw_errno("cannot use", config.listen.text());
    }
    used = true;
    return {std::move(copy), config.listen, nullptr, true};
  }
  return bind(config);
}

std::size_t Sockets::unused() const {
  return std::ranges::count(inherited_, false, &Inherited::used);
}

}  // namespace spillway
