#include "writer/parts.hpp"

#include <utility>

#include "protocol/clean_lines.hpp"

namespace spillway {

std::string_view Parts::body() {
  if (!split_) return text_;
  const std::span<const Line> part = lines();
  if (part.back().index - part.front().index + 1 == part.size()) {
    return {part.front().text.begin(), part.back().text.end()};
  }
  joined_.clear();
  for (const Line& line : part) joined_ += line.text;
  return joined_;
}

std::span<const Parts::Line> Parts::lines() {
  return rest().first(size());
}

std::span<const Parts::Line> Parts::rest() {
  split();
  return std::span(lines_).subspan(next_);
}

std::size_t Parts::done_lines() const {
  if (left() == 0) return total_;
  return split_ ? lines_[next_].index : 0;
}

std::size_t Parts::done_bytes() const {
  if (left() == 0) return text_.size();
  return split_ ? lines_[next_].text.begin() - text_.begin() : 0;
}

void Parts::narrow_to(std::size_t count) {
  split();
  if (count > 0 && count < size()) lines_after_.push_back(left() - count);
}

void Parts::narrow_to_bytes(std::size_t bytes) {
  if (text_.size() <= bytes) return;
  std::size_t count = 0;
  std::size_t total = 0;
  for (const Line& line : lines()) {
    total += line.text.size();
    if (total > bytes) break;
    ++count;
  }
  narrow_to(std::max<std::size_t>(count, 1));
}

void Parts::advance() {
  next_ += size();
  drop_empty_parts();
}

std::vector<Parts::Line> Parts::take_out(std::span<const NamedLine> named) {
  split();
  std::vector<Line> taken;
  for (const NamedLine& line : named) taken.push_back(std::exchange(lines_[next_ + line.index], {}));
  std::erase_if(lines_, [](const Line& line) { return line.text.empty(); });
  drop_empty_parts();
  return taken;
}

std::vector<Parts::Line> Parts::take_out_all() {
  const std::span<const Line> part = lines();
  std::vector<Line> taken(part.begin(), part.end());
  const auto first = lines_.begin() + static_cast<std::ptrdiff_t>(next_);
  lines_.erase(first, first + std::ssize(taken));
  drop_empty_parts();
  return taken;
}

void Parts::split() {
  if (std::exchange(split_, true)) return;
  lines_.reserve(total_);
  std::string_view text = text_;
  while (lines_.size() < total_ && !text.empty()) lines_.push_back({take_line(text), lines_.size()});
}

void Parts::drop_empty_parts() {
  while (!lines_after_.empty() && size() == 0) lines_after_.pop_back();
}

}  // namespace spillway
