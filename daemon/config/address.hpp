#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// The parse functions throw std::runtime_error with the cause, which never repeats a password.
namespace spillway {

enum class Transport { tcp, udp, unix_stream, unix_datagram, http };

// Somewhere to listen.
struct Address {
  Transport transport = Transport::tcp;
  std::string host;
  std::uint16_t port = 0;
  std::string path;  // Of a Unix socket.
  bool tls = false;  // Makes http into https://, and tcp into tls://.

  bool is_unix() const {
    return transport == Transport::unix_stream || transport == Transport::unix_datagram;
  }
  bool is_datagram() const { return transport == Transport::udp || transport == Transport::unix_datagram; }
  std::string text() const;
  bool operator==(const Address&) const = default;
};

Address parse_address(std::string_view text);

// An upstream server or a proxy.
struct ServerUrl {
  bool tls = false;
  std::string host;  // In lower case, and without the brackets of IPv6.
  std::uint16_t port = 0;
  std::string path;  // Encoded, without a final slash.
  std::string user;
  std::string password;

  std::string authority() const;
  // Without the user and the password.
  std::string text() const;
  bool operator==(const ServerUrl&) const = default;
};

ServerUrl parse_server_url(std::string_view text);
// As people write it in http_proxy: the scheme may be left out.
ServerUrl parse_proxy_url(std::string_view text);

// A name or an address, with or without brackets.
bool is_loopback(std::string_view host);

}  // namespace spillway
