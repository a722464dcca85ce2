#include "upstream/tls_context.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <boost/asio/ssl/context.hpp>

namespace spillway {
namespace {

namespace ssl = boost::asio::ssl;

std::string version_of(const std::filesystem::path& file) {
  struct stat status{};
  ::stat(file.c_str(), &status);
  return fmt::format("{} {}.{};", status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

}  // namespace

TlsContext TlsContext::renewed(const TlsConfig& config) const {
  TlsContext fresh;
  fresh.file_versions = version_of(config.ca_file.empty() ? X509_get_default_cert_file() : config.ca_file) +
                        version_of(config.cert_file) + version_of(config.key_file);
  if (context && fresh.file_versions == file_versions) return *this;

  std::string_view step = "the certificate authorities";
  try {
    auto loaded = std::make_shared<ssl::context>(ssl::context::tls_client);
    SSL_CTX_set_min_proto_version(loaded->native_handle(), TLS1_2_VERSION);
    loaded->set_verify_mode(ssl::verify_peer);
    config.ca_file.empty() ? loaded->set_default_verify_paths() : loaded->load_verify_file(config.ca_file);
    if (!config.cert_file.empty()) {
      step = "the client certificate and its key";
      loaded->use_certificate_chain_file(config.cert_file);
      loaded->use_private_key_file(config.key_file, ssl::context::pem);
    }
    fresh.context = std::move(loaded);
  } catch (const boost::system::system_error& failure) {
    fresh.error = fmt::format("{} cannot be loaded ({})", step, failure.code().message());
  }
  return fresh;
}

}  // namespace spillway
