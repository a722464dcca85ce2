#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/text.hpp"
#include "protocol/repair.hpp"

namespace spillway {

// A line's tags as sent, escapes included.
class Tags {
 public:
  Tags() = default;

  // `marks` are offsets from `base`: each tag's comma and equals sign, then the space that ends the series.
  //     cpu,host=a,dc=b v=1
  //        ^    ^ ^  ^ ^
  Tags(const char* base, std::span<const std::uint32_t> marks) : base_(base), marks_(marks) {}

  std::size_t size() const { return marks_.size() / 2; }
  std::string_view key(std::size_t index) const { return after_mark(2 * index); }
  std::string_view value(std::size_t index) const { return after_mark(2 * index + 1); }

  // Where a new tag would go to stand before tag `index`, which may be size().
  const char* start(std::size_t index) const { return base_ + marks_[2 * index]; }

 private:
  std::string_view after_mark(std::size_t mark) const {
    return {base_ + marks_[mark] + 1, base_ + marks_[mark + 1]};
  }

  const char* base_ = nullptr;
  std::span<const std::uint32_t> marks_;
};

// A good line. The views are valid only during the call that delivers it.
struct Line {
  std::string_view body;  // Measurement, tags and fields.
  std::string_view time;  // Nanoseconds, once a LineChecker has passed it.
  Tags tags;

  std::string_view measurement() const { return {body.data(), tags.start(0)}; }
  // Without the spaces around them, of which there may be several.
  std::string_view fields() const {
    std::string_view text{tags.start(tags.size()), body.end()};
    while (text.front() == ' ') text.remove_prefix(1);
    while (text.back() == ' ') text.remove_suffix(1);
    return text;
  }

  // As a clean line: with its time and a newline.
  std::size_t bytes() const { return body.size() + time.size() + 2; }
  char* write(char* out) const { return write_ending(put(body, out)); }
  char* write_ending(char* out) const {
    *out++ = ' ';
    out = put(time, out);
    *out++ = '\n';
    return out;
  }
};

// Good lines in a row, each with its time in nanoseconds and its newline. The view lasts as long as a Line's.
struct LineRun {
  static constexpr std::size_t max_bytes = 8192;  // Only the last line may reach past it.

  std::string_view text;
  std::size_t lines = 0;
};

enum class Defect { invalid, too_long, truncated };

struct BadLine {
  Defect defect = Defect::invalid;
  std::string_view cause;  // Static text.
  std::size_t column = 0;  // From 1; 0 when no one place is at fault.
  std::string_view text;
  std::uint64_t number = 0;  // Of the physical line in its input, from 1.
};

// A line that had to be mended to be good.
struct RepairedLine {
  std::span<const Repair> repairs;
  std::string_view text;     // As sent.
  std::uint64_t number = 0;  // Of the physical line in its input, from 1.
};

class LineSink {
 public:
  virtual ~LineSink() = default;
  virtual void take(const Line& line) = 0;
  virtual void skip(const BadLine& line) = 0;
  // Follows the take() of that line.
  virtual void note_repairs(const RepairedLine& /*line*/) {}
  // From its "#" on, without margins.
  virtual void note_comment(std::string_view /*comment*/) {}

  // A sink that needs only the text of good lines may get many of them in one call, in place of take().
  virtual bool takes_runs() const { return false; }
  virtual void take_run(const LineRun& /*run*/) {}
};

}  // namespace spillway
