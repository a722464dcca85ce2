#pragma once

#include <span>
#include <string>
#include <vector>

#include "upstream/answer.hpp"

namespace spillway {

// A batch's lines, worked off from left to right in parts that can be made smaller. As nothing is skipped,
// whatever follows a part that is sent again is sent again too, and the last value for a point stays last.
class Parts {
 public:
  struct Line {
    std::string_view text;  // With its newline.
    std::size_t index = 0;  // In the batch.
  };

  Parts(std::string_view text, std::size_t lines) : text_(text), total_(lines) {}

  // The current part. Valid until the next call of anything that is not const.
  std::string_view body();
  std::span<const Line> lines();
  std::size_t size() const { return left() - (lines_after_.empty() ? 0 : lines_after_.back()); }

  // The current part and all that follows.
  std::size_t left() const { return (split_ ? lines_.size() : total_) - next_; }
  std::span<const Line> rest();

  // How much of the batch lies before the current part.
  std::size_t done_lines() const;
  std::size_t done_bytes() const;
  // The last line that was done and not taken out, if any.
  std::string_view previous() const { return next_ > 0 && split_ ? lines_[next_ - 1].text : ""; }

  void narrow_to(std::size_t count);
  // At least one line stays.
  void narrow_to_bytes(std::size_t bytes);
  // The part is done.
  void advance();
  // Removes lines of the current part, given in order, for good.
  std::vector<Line> take_out(std::span<const NamedLine> named);
  std::vector<Line> take_out_all();

 private:
  // Most batches go through in one piece, and nobody needs to know where their lines end.
  void split();
  void drop_empty_parts();

  std::string_view text_;
  std::size_t total_;
  bool split_ = false;
  std::vector<Line> lines_;
  std::size_t next_ = 0;
  std::vector<std::size_t> lines_after_;  // For each part that was cut off, innermost last.
  std::string joined_;
};

}  // namespace spillway
