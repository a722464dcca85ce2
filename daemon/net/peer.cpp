#include "net/peer.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "base/posix.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace spillway {
namespace {

constexpr std::size_t max_user_agent_bytes = 100;

template <class Address>
Address address_in(const sockaddr_storage& storage) {
  Address address{};
  std::memcpy(&address, &storage, sizeof address);
  return address;
}

std::string host_text(int family, const void* address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return ::inet_ntop(family, address, text.data(), text.size());
}

// Unlike its command line, this holds no secrets, and reading it never waits for the process's memory.
std::string read_command(pid_t pid) {
  const Descriptor file(::open(fmt::format("/proc/{}/comm", pid).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 64> text{};
  const ssize_t size = file ? ::read(file.get(), text.data(), text.size()) : 0;
  return std::string(trim({text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))}));
}

// Datagrams of two senders may alternate, and each change makes a new Peer. A pid is not used again within a
// second.
const std::string& command_of(pid_t pid) {
  struct Known {
    pid_t pid = 0;
    Instant until;
    std::string command;
  };
  thread_local std::array<Known, 16> recent;
  Known& known = recent.at(pid % recent.size());
  const Instant now = Clock::now();
  if (known.pid != pid || now > known.until) known = {pid, now + 1s, read_command(pid)};
  return known.command;
}

Peer::Name name_for(std::monostate /*unknown*/) {
  return {"an unknown address", "an unknown address"};
}

Peer::Name name_for(const sockaddr_in& address) {
  const std::string host = host_text(AF_INET, &address.sin_addr);
  return {fmt::format("{}:{}", host, ntohs(address.sin_port)), host};
}

Peer::Name name_for(const sockaddr_in6& address) {
  const std::string host = host_text(AF_INET6, &address.sin6_addr);
  return {fmt::format("[{}]:{}", host, ntohs(address.sin6_port)), host};
}

Peer::Name name_for(const ucred& process) {
  std::string kind = fmt::format("uid {}", process.uid);
  if (process.pid == 0) return {kind, kind};  // It runs in another PID namespace.
  if (const std::string& command = command_of(process.pid); !command.empty()) {
    kind += fmt::format(" ({})", command);
  }
  return {fmt::format("pid {} {}", process.pid, kind), kind};
}

}  // namespace

Peer::Peer(const sockaddr_storage& address) {
  if (address.ss_family == AF_INET) identity_ = address_in<sockaddr_in>(address);
  if (address.ss_family == AF_INET6) identity_ = address_in<sockaddr_in6>(address);
}

Peer Peer::of_connection(int socket) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  ::getpeername(socket, reinterpret_cast<sockaddr*>(&address), &size);
  ucred process{};
  size = sizeof process;
  if (address.ss_family == AF_UNIX && ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &process, &size) == 0) {
    return Peer(process);
  }
  return Peer(address);
}

Peer Peer::with_user_agent(std::string_view user_agent) const {
  Peer client;
  client.identity_ = identity_;
  client.user_agent_ = shorten(user_agent, max_user_agent_bytes);
  return client;
}

Peer::Name Peer::make_name() const {
  Name name = std::visit([](const auto& identity) { return name_for(identity); }, identity_);
  if (!user_agent_) return name;
  // HTTP clients open connections at will, so the port says nothing.
  if (!user_agent_->empty()) name.kind += fmt::format(" ({})", *user_agent_);
  return {name.kind, name.kind};
}

}  // namespace spillway
