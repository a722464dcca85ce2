#include "net/tls_context.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <boost/asio/ssl/context.hpp>

namespace spillway {
namespace {

namespace ssl = boost::asio::ssl;

std::string version_of(const std::filesystem::path& file) {
  struct stat status{};
  ::stat(file.c_str(), &status);
  return fmt::format("{} {} {}.{};", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

void verify_servers(ssl::context& context, const std::filesystem::path& ca_file) {
  context.set_verify_mode(ssl::verify_peer);
  if (ca_file.empty()) {
    context.set_default_verify_paths();
  } else {
    context.load_verify_file(ca_file);
  }
}

void verify_clients(ssl::context& context, const std::filesystem::path& ca_file) {
  if (ca_file.empty()) return;
  context.set_verify_mode(ssl::verify_peer | ssl::verify_fail_if_no_peer_cert);
  context.load_verify_file(ca_file);
  // A client that has several certificates chooses by this list.
  SSL_CTX_set_client_CA_list(context.native_handle(), SSL_load_client_CA_file(ca_file.c_str()));
}

// A sender that never reads would close with a ticket unread. That resets the connection, and its last lines
// are lost. A resumed session would also escape a change of authorities.
void forbid_resumption(SSL_CTX* context) {
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
}

void use_certificate(ssl::context& context, const TlsConfig& config) {
  // Else OpenSSL would ask on the terminal for the password of an encrypted key.
  context.set_password_callback([](std::size_t, ssl::context::password_purpose) { return std::string(); });
  context.use_certificate_chain_file(config.cert_file);
  context.use_private_key_file(config.key_file, ssl::context::pem);
  // So far a key has only been compared with a certificate of its own type.
  if (SSL_CTX_check_private_key(context.native_handle()) != 1) {
    throw boost::system::system_error(static_cast<int>(ERR_PACK(ERR_LIB_X509, 0, X509_R_KEY_VALUES_MISMATCH)),
                                      boost::asio::error::get_ssl_category());
  }
}

}  // namespace

TlsContext TlsContext::renewed(const TlsConfig& config) const {
  const bool is_client = config.role == TlsConfig::Role::client;
  const bool trusts_system = is_client && config.ca_file.empty();
  TlsContext fresh;
  fresh.file_versions = version_of(trusts_system ? X509_get_default_cert_file() : config.ca_file) +
                        version_of(config.cert_file) + version_of(config.key_file);
  if (context && fresh.file_versions == file_versions) return *this;

  std::string_view step = "the certificate authorities";
  try {
    auto loaded =
        std::make_shared<ssl::context>(is_client ? ssl::context::tls_client : ssl::context::tls_server);
    SSL_CTX_set_min_proto_version(loaded->native_handle(), TLS1_2_VERSION);
    if (is_client) {
      verify_servers(*loaded, config.ca_file);
    } else {
      verify_clients(*loaded, config.ca_file);
      forbid_resumption(loaded->native_handle());
    }
    step = is_client ? "the client certificate and its key" : "the certificate and its key";
    if (!config.cert_file.empty()) use_certificate(*loaded, config);
    fresh.context = std::move(loaded);
  } catch (const boost::system::system_error& failure) {
    fresh.error = fmt::format("{} cannot be loaded ({})", step, failure.code().message());
  }
  return fresh;
}

}  // namespace spillway
