#pragma once

#include <memory>

#include "config/config.hpp"

namespace boost::asio::ssl {
class context;
}

namespace spillway {

// The certificates of one connection, loaded. Loading the system's takes a megabyte and 40 ms, so all its
// sockets share them, and they are loaded again only when a file has changed.
struct TlsContext {
  std::shared_ptr<boost::asio::ssl::context> context;  // Null if they cannot be loaded.
  std::string error;
  std::string file_versions;

  // Reads files. Returns a copy of this if none has changed.
  TlsContext renewed(const TlsConfig& config) const;
};

}  // namespace spillway
