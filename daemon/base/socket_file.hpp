#pragma once

#include <sys/types.h>
#include <sys/un.h>

#include <optional>
#include <string>

namespace spillway {

sockaddr_un unix_address(const std::string& path);

// Removes a socket that a dead process left at the path. Throws if anything else is there.
void clear_socket_path(const std::string& path);

// The file of a Unix socket that this process has bound. It is removed with this object.
class SocketFile {
 public:
  explicit SocketFile(std::string path);
  SocketFile(const SocketFile&) = delete;
  ~SocketFile();

  // Call this on the socket before binding it, so that its file starts out private.
  static void keep_private(int socket);
  void allow(unsigned mode, std::optional<unsigned> group) const;

 private:
  std::string path_;
  ino_t inode_;
};

}  // namespace spillway
