#include "base/socket_file.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/posix.hpp"

namespace spillway {
namespace {

ino_t inode_of(const std::string& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

}  // namespace

sockaddr_un unix_address(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

void clear_socket_path(const std::string& path) {
  const std::filesystem::file_status status = std::filesystem::symlink_status(path);
  if (!exists(status)) return;
  if (!is_socket(status)) {
    throw std::runtime_error(
        fmt::format("{} exists and is not a socket. Remove it, or choose another path", path));
  }
  // A datagram probe tells a live socket of either kind from a dead one, and its owner notices nothing.
  const Descriptor probe(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const sockaddr_un address = unix_address(path);
  if (::connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ||
      errno == EPROTOTYPE) {
    throw std::runtime_error(
        fmt::format("{} is in use by a running process. Stop it, or choose another path", path));
  }
  if (errno != ECONNREFUSED || ::unlink(path.c_str()) != 0) throw_errno("cannot replace the socket", path);
}

SocketFile::SocketFile(std::string path) : path_(std::move(path)), inode_(inode_of(path_)) {}

SocketFile::~SocketFile() {
  if (inode_of(path_) == inode_) ::unlink(path_.c_str());
}

void SocketFile::keep_private(int socket) {
  ::fchmod(socket, S_IRUSR | S_IWUSR);
}

void SocketFile::allow(unsigned mode, std::optional<unsigned> group) const {
  if (group && ::chown(path_.c_str(), static_cast<uid_t>(-1), *group) != 0) {
    throw_errno("cannot set the group of", path_);
  }
  if (::chmod(path_.c_str(), mode) != 0) throw_errno("cannot set the mode of", path_);
}

}  // namespace spillway
