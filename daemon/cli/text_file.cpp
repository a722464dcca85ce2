#include "cli/text_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.hpp"
#include "base/units.hpp"

namespace spillway::cli {
namespace {

constexpr std::size_t block_bytes = 128_KiB;
constexpr int silence_ms = 200;
// No line starts with this control character, so one byte is enough to tell.
constexpr char first_byte_of_gzip = '\x1f';

// The headers of tar, zip and xz are padded with zeros.
bool looks_like_archive(std::string_view start) {
  const std::string_view before_first_field = start.substr(0, start.find_first_of("=\n"));
  return before_first_field.contains(std::string_view("\0\0", 2));
}

}  // namespace

TextFile::TextFile(const std::string& path)
    : name_(path == "-" ? "<stdin>" : path),
      file_(path == "-" ? Descriptor(::dup(STDIN_FILENO)) : open_file(path, O_RDONLY)),
      block_(block_bytes, '\0') {
  struct stat status{};
  if (::fstat(file_.get(), &status) != 0) throw_errno("cannot read", name_);
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
}

std::optional<std::string_view> TextFile::read() {
  if (encoding_ == Encoding::damaged) {
    throw std::runtime_error(fmt::format("{}: the gzip data is damaged", name_));
  }
  if (unused_.empty() && !gunzip_.has_more_output()) {
    if (!has_input()) return std::string_view();
    if (!fill()) return std::nullopt;
  }
  const std::string_view text = encoding_ == Encoding::gzip ? inflate() : std::exchange(unused_, {});
  if (!has_begun_ && looks_like_archive(text)) {
    throw std::runtime_error(fmt::format("{}: this is not text. Only gzip is unpacked, and not tar", name_));
  }
  has_begun_ = has_begun_ || !text.empty();
  return text;
}

bool TextFile::has_input() const {
  pollfd wanted{.fd = file_.get(), .events = POLLIN};
  return ::poll(&wanted, 1, silence_ms) > 0;
}

bool TextFile::fill() {
  unused_ = {block_.data(), read_some(file_, block_.data(), block_.size(), name_)};
  bytes_read_ += unused_.size();
  if (unused_.empty() && !gunzip_.complete()) {
    throw std::runtime_error(fmt::format("{}: the gzip data is cut short", name_));
  }
  if (encoding_ == Encoding::unknown) {
    encoding_ = unused_.starts_with(first_byte_of_gzip) ? Encoding::gzip : Encoding::plain;
  }
  return !unused_.empty();
}

std::string_view TextFile::inflate() {
  inflated_.clear();
  if (!gunzip_.inflate(unused_, inflated_, 0)) encoding_ = Encoding::damaged;
  return inflated_.view();
}

}  // namespace spillway::cli
