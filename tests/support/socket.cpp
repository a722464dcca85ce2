#include "support/socket.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <stdexcept>
#include <system_error>

#include "support/wait.hpp"

namespace spillway::test {
namespace {

template <typename Result>
Result checked(Result result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

template <typename Value>
void set_option(int descriptor, int level, int name, Value value) {
  checked(::setsockopt(descriptor, level, name, &value, sizeof value), "setsockopt");
}

struct Endpoint {
  int type = SOCK_STREAM;
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  sockaddr* address() { return reinterpret_cast<sockaddr*>(&storage); }
};

Endpoint parse(const std::string& address) {
  const std::string scheme = address.substr(0, address.find("://"));
  const std::string place = address.substr(scheme.size() + 3);
  Endpoint endpoint{.type = scheme == "udp" || scheme == "unixgram" ? SOCK_DGRAM : SOCK_STREAM};

  if (scheme.starts_with("unix")) {
    sockaddr_un local{.sun_family = AF_UNIX};
    place.copy(local.sun_path, sizeof local.sun_path - 1);
    endpoint.size = sizeof local;
    std::memcpy(&endpoint.storage, &local, sizeof local);
    return endpoint;
  }

  std::string host = place.substr(0, place.rfind(':'));
  const std::string port = place.substr(host.size() + 1);
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  const addrinfo hints{.ai_flags = AI_NUMERICHOST};
  addrinfo* found = nullptr;
  if (::getaddrinfo(host.c_str(), port.c_str(), &hints, &found) != 0) {
    throw std::runtime_error("not a numeric address: " + address);
  }
  endpoint.size = found->ai_addrlen;
  std::memcpy(&endpoint.storage, found->ai_addr, found->ai_addrlen);
  ::freeaddrinfo(found);
  return endpoint;
}

}  // namespace

Socket::Socket(int family, int type) : descriptor_(checked(::socket(family, type, 0), "socket")) {
  const timeval limit{.tv_sec = patience.count()};
  set_option(descriptor_, SOL_SOCKET, SO_SNDTIMEO, limit);
  set_option(descriptor_, SOL_SOCKET, SO_RCVTIMEO, limit);
  if (family != AF_UNIX && type == SOCK_STREAM) set_option(descriptor_, IPPROTO_TCP, TCP_NODELAY, 1);
}

Socket Socket::connect(const std::string& address) {
  Endpoint endpoint = parse(address);
  Socket socket(endpoint.storage.ss_family, endpoint.type);
  checked(::connect(socket.descriptor_, endpoint.address(), endpoint.size), "connect to " + address);
  return socket;
}

Socket Socket::bind(const std::string& address) {
  Endpoint endpoint = parse(address);
  Socket socket(endpoint.storage.ss_family, endpoint.type);
  set_option(socket.descriptor_, SOL_SOCKET, SO_REUSEADDR, 1);
  checked(::bind(socket.descriptor_, endpoint.address(), endpoint.size), "bind to " + address);
  return socket;
}

Socket Socket::accept() const {
  return Socket(checked(::accept(descriptor_, nullptr, nullptr), "accept"));
}

std::string Socket::authority() const {
  Endpoint local;
  checked(::getsockname(descriptor_, local.address(), &local.size), "getsockname");
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  checked(::getnameinfo(local.address(), local.size, host.data(), host.size(), port.data(), port.size(),
                        NI_NUMERICHOST | NI_NUMERICSERV),
          "getnameinfo");
  const std::string name = host.data();
  return (local.storage.ss_family == AF_INET6 ? "[" + name + "]" : name) + ":" + port.data();
}

void Socket::send(std::string_view data) const {
  do {
    data.remove_prefix(checked(::send(descriptor_, data.data(), data.size(), MSG_NOSIGNAL), "send"));
  } while (!data.empty());
}

std::size_t Socket::send_some(std::string_view data) const {
  const ssize_t sent = ::send(descriptor_, data.data(), data.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  return sent < 0 && errno == EAGAIN ? 0 : checked(sent, "send");
}

std::string Socket::receive() const {
  std::string data(64 * 1024, '\0');
  const ssize_t size = ::recv(descriptor_, data.data(), data.size(), 0);
  data.resize(size < 0 && errno == ECONNRESET ? 0 : checked(size, "receive"));
  return data;
}

std::string Socket::receive_until_closed() const {
  std::string data;
  for (std::string piece = receive(); !piece.empty(); piece = receive()) data += piece;
  return data;
}

bool Socket::closed_by_peer() const {
  pollfd watch{.fd = descriptor_, .events = POLLRDHUP};
  return checked(::poll(&watch, 1, 0), "poll") > 0;
}

void Socket::close() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

void Socket::reset() {
  set_option(descriptor_, SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
  close();
}

void send_to(const std::string& address, std::string_view data) {
  Socket::connect(address).send(data);
}

}  // namespace spillway::test
