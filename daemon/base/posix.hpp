#pragma once

#include <sys/socket.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace spillway {

// Throws std::system_error for errno, as "<action> <subject>: <the system's words>".
[[noreturn]] void throw_errno(std::string_view action, std::string_view subject);

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

// A file that this creates is private to the user.
Descriptor open_file(const std::filesystem::path& path, int flags);

// Returns 0 only at the end of the input.
std::size_t read_some(const Descriptor& from, char* into, std::size_t size, std::string_view name);

// Refuses more than `limit` bytes, so that a wrong path such as /dev/zero fails quickly.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

template <class Value>
void set_socket_option(int socket, int level, int option, const Value& value) {
  ::setsockopt(socket, level, option, &value, sizeof value);
}

// Empty if unset.
std::string_view environment(const char* name);

}  // namespace spillway
