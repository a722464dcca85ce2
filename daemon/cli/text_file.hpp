#pragma once

#include <optional>

#include "base/gzip.hpp"
#include "base/posix.hpp"

namespace spillway::cli {

// The text of a file, or of standard input for "-". It is inflated if it starts like gzip.
class TextFile {
 public:
  explicit TextFile(const std::string& path);

  const std::string& name() const { return name_; }
  // Both are of the file as it is stored. A pipe has no size.
  std::uint64_t bytes_read() const { return bytes_read_; }
  std::optional<std::uint64_t> size() const { return size_; }

  // The next block, which lasts until the next call, or nothing at the end. It is empty if a pipe has been
  // silent for a moment. Throws std::runtime_error once the text before a damaged part has been returned.
  std::optional<std::string_view> read();

 private:
  enum class Encoding { unknown, plain, gzip, damaged };

  bool has_input() const;
  bool fill();
  std::string_view inflate();

  std::string name_;
  Descriptor file_;
  std::optional<std::uint64_t> size_;
  std::uint64_t bytes_read_ = 0;
  Encoding encoding_ = Encoding::unknown;
  bool has_begun_ = false;  // Some text has been returned.
  std::string block_;
  std::string_view unused_;  // Of the block.
  Gunzip gunzip_;
  ByteBuffer inflated_;
};

}  // namespace spillway::cli
