#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace spillway::test {

/// A blocking socket of any kind, named as the daemon names them: tcp:// (or http://), udp://, unix://,
/// unixgram://. Hosts are numeric. A call that fails, or blocks for longer than `patience`, throws.
class Socket {
 public:
  static Socket connect(const std::string& address);
  /// Does not listen, so a TCP port stays reserved and refuses connections until a server that sets
  /// SO_REUSEADDR takes it.
  static Socket bind(const std::string& address);

  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~Socket() { close(); }

  int descriptor() const { return descriptor_; }
  /// The local "HOST:PORT".
  std::string authority() const;

  Socket accept() const;

  /// All of `data`; on a datagram socket, as one datagram.
  void send(std::string_view data) const;
  /// As much as fits without waiting; returns how much that was.
  std::size_t send_some(std::string_view data) const;
  /// The next datagram or piece of the stream; empty once the peer has closed or reset it.
  std::string receive() const;
  std::string receive_until_closed() const;
  /// Does not wait.
  bool closed_by_peer() const;

  void close();
  /// Closes a TCP connection with RST.
  void reset();

 private:
  Socket(int family, int type);
  explicit Socket(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

/// Connects, sends and closes.
void send_to(const std::string& address, std::string_view data);

}  // namespace spillway::test
