#include "base/posix.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace spillway {

void throw_errno(std::string_view action, std::string_view subject) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), fmt::format("{} {}", action, subject));
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

Descriptor open_file(const std::filesystem::path& path, int flags) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) throw_errno("cannot open", path.native());
  return file;
}

std::size_t read_some(const Descriptor& from, char* into, std::size_t size, std::string_view name) {
  const auto count = TEMP_FAILURE_RETRY(::read(from.get(), into, size));
  if (count < 0) throw_errno("cannot read", name);
  return count;
}

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  const Descriptor file = open_file(path, O_RDONLY);
  std::string text;
  std::array<char, 8192> block;
  while (const std::size_t count = read_some(file, block.data(), block.size(), path.native())) {
    text.append(block.data(), count);
    if (text.size() > limit) {
      throw std::system_error(std::make_error_code(std::errc::file_too_large),
                              fmt::format("{} is over the limit of {} bytes", path.native(), limit));
    }
  }
  return text;
}

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets a variable.
  return value != nullptr ? value : "";
}

}  // namespace spillway
