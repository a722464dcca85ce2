#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <functional>
#include <optional>
#include <span>

#include "config/address.hpp"
#include "net/loop.hpp"

namespace spillway {

// A TCP connection to a server, which may be turned into a TLS one. Closing it ends what is under way with an
// error.
class ClientSocket : public std::enable_shared_from_this<ClientSocket> {
 public:
  using Error = boost::system::error_code;
  // Gets the cause in words, or nothing if all went well.
  using OnStep = std::function<void(const std::string& failure)>;
  using OnBytes = std::function<void(Error, std::size_t)>;

  explicit ClientSocket(Loop& loop);

  // Looks the name up, and tries each of its addresses.
  void connect(const ServerUrl& peer, OnStep done);
  void start_tls(std::shared_ptr<boost::asio::ssl::context> context, const std::string& host, OnStep done);

  void read_some(std::span<char> into, OnBytes done);
  void write_some(std::string_view first, std::string_view second, OnBytes done);
  // Written, but not yet acknowledged by the other end.
  std::size_t bytes_in_transit();

  // Whether an idle connection has been left alone by the other end.
  bool is_quiet();
  void close();

 private:
  using Tcp = boost::asio::ip::tcp;

  void try_addresses(std::vector<Tcp::endpoint> addresses, OnStep done);

  Tcp::socket socket_;
  Timer connect_deadline_;
  bool closed_ = false;
  std::shared_ptr<boost::asio::ssl::context> tls_context_;
  std::optional<boost::asio::ssl::stream<Tcp::socket&>> tls_;
};

}  // namespace spillway
