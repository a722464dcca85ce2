#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace spillway::bench {

// Lines made ahead of a run and sent over and over, so that sending costs only the system call.
class Corpus {
 public:
  // 10 tags, 10 integers and a timestamp: about 340 bytes.
  static Corpus host_metrics();
  // No timestamp: about 65 bytes.
  static Corpus short_untimed();
  // Quoted strings, escapes and UTF-8: about 180 bytes.
  static Corpus strings();
  // Quoted strings and floats such as -1.25e+02: about 170 bytes.
  static Corpus exponents();
  // Host metrics, each with an empty tag, a bare `=`, a NaN or a byte of Latin-1.
  static Corpus in_need_of_repair();
  // Each physical line of the file is one point. Blank lines and comments are left out.
  static Corpus from_file(const std::filesystem::path& path, std::string precision);

  const std::string& precision() const { return precision_; }

 private:
  friend class LineStream;
  enum class Times { generated, foreign };

  Corpus(std::string text, Times times, std::string precision = "ns");

  std::string text_;
  Times times_;
  std::string precision_;
};

struct Volume {
  std::uint64_t bytes = 0;
  std::uint64_t lines = 0;
  std::uint64_t fields = 0;
};

// A corpus without end. Generated timestamps move on with each lap, so that no point comes twice.
class LineStream {
 public:
  // A piece holds as many lines as fit in `piece_bytes`, and at least one.
  LineStream(const Corpus& corpus, std::size_t piece_bytes);

  // Whole lines for one write, datagram or request. Valid for a lap.
  std::string_view next();
  const Volume& taken() const { return taken_; }

  // The place in the stream of a line of host metrics, counted from 0. Any thread may ask.
  std::uint64_t number_of(std::string_view host_line) const;

 private:
  void move_times_on(std::uint64_t lines);

  std::string text_;
  bool moves_times_;
  std::vector<std::size_t> line_ends_;
  std::vector<Volume> pieces_;
  std::size_t pieces_taken_ = 0;
  Volume taken_;
};

}  // namespace spillway::bench
