#include "support/tls_socket.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <stdexcept>

#include "support/certificates.hpp"

namespace spillway::test {
namespace {

// It works on memory, so that every byte goes through Socket, which raises no SIGPIPE.
std::shared_ptr<SSL> new_client_session(const TlsOptions& options) {
  const std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX_set_security_level(context.get(), 0);  // Else it could not offer an old version.
  SSL_CTX_set_min_proto_version(context.get(), TLS1_VERSION);
  SSL_CTX_set_max_proto_version(context.get(), options.newest_version);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_load_verify_file(context.get(), (certificates() / "ca.pem").c_str());
  if (!options.identity.empty()) {
    const std::string stem = certificates() / options.identity;
    SSL_CTX_use_certificate_chain_file(context.get(), (stem + ".pem").c_str());
    SSL_CTX_use_PrivateKey_file(context.get(), (stem + ".key").c_str(), SSL_FILETYPE_PEM);
  }
  std::shared_ptr<SSL> session(SSL_new(context.get()), SSL_free);
  SSL_set_bio(session.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  return session;
}

}  // namespace

TlsSocket TlsSocket::connect(const std::string& address, const TlsOptions& options) {
  TlsSocket client(Socket::connect(address), new_client_session(options));
  ERR_clear_error();
  for (bool is_done = false; !is_done;) {
    is_done = SSL_connect(client.session_.get()) == 1;
    if (const std::string output = client.take_output(); !output.empty()) client.socket_.send(output);
    if (!is_done && !client.supply_input()) throw std::runtime_error("no TLS handshake with " + address);
  }
  return client;
}

std::string TlsSocket::server_name() const {
  const X509_NAME* subject = X509_get_subject_name(SSL_get0_peer_certificate(session_.get()));
  const ASN1_STRING* name = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, 0));
  return reinterpret_cast<const char*>(ASN1_STRING_get0_data(name));
}

std::string TlsSocket::receive() const {
  std::string data(SSL3_RT_MAX_PLAIN_LENGTH, '\0');
  std::size_t size = 0;
  ERR_clear_error();
  while (SSL_read_ex(session_.get(), data.data(), data.size(), &size) != 1) {
    if (!supply_input()) return {};
  }
  data.resize(size);
  return data;
}

void TlsSocket::say_goodbye() const {
  SSL_shutdown(session_.get());
  socket_.send(take_output());
}

void TlsSocket::send(std::string_view data) const {
  std::size_t size = 0;
  if (SSL_write_ex(session_.get(), data.data(), data.size(), &size) != 1) {
    throw std::runtime_error("SSL_write failed");
  }
  socket_.send(take_output());
}

std::string TlsSocket::take_output() const {
  BIO* output = SSL_get_wbio(session_.get());
  std::string bytes(BIO_ctrl_pending(output), '\0');
  BIO_read(output, bytes.data(), static_cast<int>(bytes.size()));
  return bytes;
}

bool TlsSocket::supply_input() const {
  if (SSL_get_error(session_.get(), -1) != SSL_ERROR_WANT_READ) return false;
  const std::string bytes = socket_.receive();
  return BIO_write(SSL_get_rbio(session_.get()), bytes.data(), static_cast<int>(bytes.size())) > 0;
}

}  // namespace spillway::test
