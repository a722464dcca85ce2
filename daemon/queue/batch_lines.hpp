#pragma once

#include "queue/line_set.hpp"
#include "spool/batch.hpp"

namespace spillway {

// A batch's text, by line number. Most batches go through in one piece, so where their lines end is worked
// out only when somebody asks.
class BatchLines {
 public:
  // The text must stay as it is for as long as this lives.
  explicit BatchLines(const BatchText& text) : text_(&text) {}

  LineRange range() const { return {text_->first, text_->end}; }
  std::string_view all() const { return text_->text.view(); }
  // With its newline.
  std::string_view operator[](LineNumber line);
  std::vector<std::string_view> split(const LineSet& lines);
  // Valid until the next call.
  std::string_view join(const LineSet& lines, int times = 1);

 private:
  const BatchText* text_;
  std::vector<std::string_view> lines_;
  std::string joined_;
};

}  // namespace spillway
