#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace spillway {

// Who is at the other end of a socket. Few are ever asked for their name, so it is made only then.
// For one thread.
class Peer {
 public:
  struct Name {
    std::string full;  // "127.0.0.1:51234", "127.0.0.1 (curl/8.5)" or "pid 812 uid 1000 (billing)".
    std::string kind;  // The same without the port or the pid, which change when a sender starts again.
  };

  // Nothing is known of it.
  Peer() = default;
  explicit Peer(const sockaddr_storage& address);
  explicit Peer(const ucred& process) : identity_(process) {}
  explicit Peer(const std::string& name) : name_(std::make_shared<Name>(Name{name, name})) {}
  static Peer of_connection(int socket);

  // As the sender of one HTTP request.
  Peer with_user_agent(std::string_view user_agent) const;

  const Name& name() const { return name_ ? *name_ : *(name_ = std::make_shared<Name>(make_name())); }

 private:
  Name make_name() const;

  std::variant<std::monostate, sockaddr_in, sockaddr_in6, ucred> identity_;
  std::optional<std::string> user_agent_;
  mutable std::shared_ptr<const Name> name_;
};

}  // namespace spillway
