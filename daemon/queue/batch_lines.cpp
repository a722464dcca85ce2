#include "queue/batch_lines.hpp"

#include "protocol/clean_lines.hpp"

namespace spillway {

std::string_view BatchLines::operator[](LineNumber line) {
  if (lines_.empty()) {
    lines_ = split_lines(text_->text.view());
    lines_.resize(text_->lines(), "\n");  // Even a record that lies about its lines must not crash us.
  }
  return lines_.at(line - text_->first);
}

std::vector<std::string_view> BatchLines::split(const LineSet& lines) {
  std::vector<std::string_view> texts;
  for (const LineNumber line : lines.numbers()) texts.push_back((*this)[line]);
  return texts;
}

std::string_view BatchLines::join(const LineSet& lines, int times) {
  if (lines.size() == text_->lines() && times == 1) return text_->text.view();
  joined_.clear();
  for (; times > 0; --times) {
    for (const LineNumber line : lines.numbers()) joined_ += (*this)[line];
  }
  return joined_;
}

}  // namespace spillway
