#pragma once

#include <memory>

#include "support/socket.hpp"

struct ssl_st;

namespace spillway::test {

struct TlsOptions {
  std::string identity;    ///< The name of one of `certificates()`, or empty.
  int newest_version = 0;  ///< As OpenSSL numbers them; 0 for its own newest.
};

/// A blocking TLS client that trusts the authority `ca` of `certificates()`.
class TlsSocket {
 public:
  /// Throws if the handshake fails.
  static TlsSocket connect(const std::string& address, const TlsOptions& options = {});

  int descriptor() const { return socket_.descriptor(); }
  /// The common name in the server's certificate.
  std::string server_name() const;

  void send(std::string_view data) const;
  /// Empty once the peer has closed or refused.
  std::string receive() const;
  /// Ends the stream in good order. Without this it is cut off.
  void say_goodbye() const;

 private:
  TlsSocket(Socket socket, std::shared_ptr<ssl_st> session)
      : socket_(std::move(socket)), session_(std::move(session)) {}

  std::string take_output() const;
  /// After a call that failed: gives OpenSSL the input that it lacks. False if that cannot help.
  bool supply_input() const;

  Socket socket_;
  std::shared_ptr<ssl_st> session_;
};

}  // namespace spillway::test
