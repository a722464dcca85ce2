#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace spillway::bench {

// Whole lines that are sent in one write, datagram or request.
struct Piece {
  std::string_view text;
  std::uint64_t lines = 0;
  std::uint64_t fields = 0;
};

// Lines made ahead of a run and sent over and over, so that sending costs only the system call.
class Corpus {
 public:
  // 10 tags, 10 integers and a timestamp: about 340 bytes.
  static Corpus host_metrics();
  // No timestamp: about 65 bytes.
  static Corpus short_untimed();
  // Quoted strings, escapes and UTF-8: about 180 bytes.
  static Corpus strings();
  // Each physical line of the file is one point. Blank lines and comments are left out.
  static Corpus from_file(const std::filesystem::path& path, std::string precision);

  // A piece holds as many lines as fit in `max_bytes`, and at least one. It points into the corpus.
  std::vector<Piece> cut(std::size_t max_bytes) const;
  const std::string& precision() const { return precision_; }

 private:
  explicit Corpus(std::string text, std::string precision = "ns");

  std::string text_;
  std::string precision_;
};

}  // namespace spillway::bench
