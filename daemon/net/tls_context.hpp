#pragma once

#include <filesystem>
#include <memory>

namespace boost::asio::ssl {
class context;
}

namespace spillway {

struct TlsConfig {
  enum class Role { client, server };

  Role role = Role::client;
  // Who may vouch for the other side. Without it a client trusts the system's authorities, and a server asks
  // for no certificate.
  std::filesystem::path ca_file;
  std::filesystem::path cert_file;
  std::filesystem::path key_file;

  bool operator==(const TlsConfig&) const = default;
};

// The certificates of one connection or listener, loaded. Loading the system's takes a megabyte and 40 ms, so
// all its sockets share them, and they are loaded again only when a file has changed.
struct TlsContext {
  std::shared_ptr<boost::asio::ssl::context> context;  // Null if they cannot be loaded.
  std::string error;
  std::string file_versions;

  // Reads files. Returns a copy of this if none has changed.
  TlsContext renewed(const TlsConfig& config) const;
};

}  // namespace spillway
