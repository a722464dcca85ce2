#include "upstream/client_socket.hpp"

#include <fmt/core.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <boost/asio/io_context.hpp>

namespace spillway {
namespace {

namespace asio = boost::asio;

constexpr Millis connect_timeout = 5s;
// With no distance to cover, a larger one would only keep more pages in use, and out of the CPU's cache.
constexpr int loopback_buffer_bytes = 128 << 10;

}  // namespace

ClientSocket::ClientSocket(Loop& loop)
    : socket_(loop.context()), connect_deadline_(loop, [this] {
        Error ignored;
        std::ignore = socket_.cancel(ignored);
      }) {}

void ClientSocket::connect(const ServerUrl& peer, OnStep done) {
  // Lookups share one thread, so an address must not wait behind a name that is slow to resolve.
  Error is_name;
  const asio::ip::address address = asio::ip::make_address(peer.host, is_name);
  if (!is_name) return try_addresses({Tcp::endpoint(address, peer.port)}, std::move(done));

  const auto resolver = std::make_shared<Tcp::resolver>(socket_.get_executor());
  resolver->async_resolve(peer.host, std::to_string(peer.port), Tcp::resolver::numeric_service,
                          [self = shared_from_this(), resolver, done = std::move(done)](
                              Error error, const Tcp::resolver::results_type& found) {
                            if (error || found.empty() || self->closed_) {
                              return done("cannot connect: " + error.message());
                            }
                            self->try_addresses({found.begin(), found.end()}, done);
                          });
}

void ClientSocket::try_addresses(std::vector<Tcp::endpoint> addresses, OnStep done) {
  const Tcp::endpoint address = addresses.front();
  addresses.erase(addresses.begin());
  Error ignored;  // Whatever goes wrong here, connecting fails too, and says why.
  std::ignore = socket_.close(ignored);
  std::ignore = socket_.open(address.protocol(), ignored);
  std::ignore = socket_.set_option(Tcp::no_delay(true), ignored);
  if (address.address().is_loopback()) {
    std::ignore = socket_.set_option(Tcp::socket::send_buffer_size(loopback_buffer_bytes), ignored);
  }

  connect_deadline_.set(Clock::now() + connect_timeout);
  socket_.async_connect(
      address, [self = shared_from_this(), rest = std::move(addresses), done = std::move(done)](Error error) {
        self->connect_deadline_.cancel();
        if (error && !rest.empty() && !self->closed_) return self->try_addresses(rest, done);
        if (error == asio::error::operation_aborted) error = asio::error::timed_out;
        done(error ? "cannot connect: " + error.message() : "");
      });
}

void ClientSocket::start_tls(std::shared_ptr<asio::ssl::context> context, const std::string& host,
                             OnStep done) {
  tls_context_ = std::move(context);
  SSL* session = tls_.emplace(socket_, *tls_context_).native_handle();
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) != 1) {
    SSL_set1_host(session, host.c_str());
    SSL_set_tlsext_host_name(session, host.c_str());
  }
  tls_->async_handshake(asio::ssl::stream_base::client, [self = shared_from_this(), session,
                                                         done = std::move(done)](Error error) {
    const long verdict = SSL_get_verify_result(session);
    if (verdict == X509_V_OK) return done(error ? "the TLS handshake failed: " + error.message() : "");
    done(fmt::format("the server's certificate failed verification ({}); see the connection's tls.ca_file",
                     X509_verify_cert_error_string(verdict)));
  });
}

void ClientSocket::read_some(std::span<char> into, OnBytes done) {
  const asio::mutable_buffer buffer(into.data(), into.size());
  if (tls_) {
    tls_->async_read_some(buffer, std::move(done));
  } else {
    socket_.async_read_some(buffer, std::move(done));
  }
}

void ClientSocket::write_some(std::string_view first, std::string_view second, OnBytes done) {
  const std::array buffers{asio::buffer(first), asio::buffer(second)};
  if (tls_) {
    tls_->async_write_some(buffers, std::move(done));
  } else {
    socket_.async_write_some(buffers, std::move(done));
  }
}

std::size_t ClientSocket::bytes_in_transit() {
  int bytes = 0;
  ::ioctl(socket_.native_handle(), SIOCOUTQ, &bytes);
  return bytes;
}

bool ClientSocket::is_quiet() {
  char byte = 0;
  return ::recv(socket_.native_handle(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
}

void ClientSocket::close() {
  closed_ = true;
  Error ignored;
  // Else the kernel would go on sending a body that has been given up, and the link would carry it twice.
  if (socket_.is_open() && bytes_in_transit() > 0) {
    std::ignore = socket_.set_option(Tcp::socket::linger(true, 0), ignored);
  }
  std::ignore = socket_.close(ignored);
}

}  // namespace spillway
