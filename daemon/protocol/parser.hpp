#pragma once

#include <string>
#include <vector>

#include "protocol/line.hpp"
#include "protocol/tag_keys.hpp"

namespace spillway {

// The grammar, one byte at a time. It is the authority on what is valid, and the one that explains why not.
class Parser {
 public:
  enum class Result { complete, open_string, invalid };

  // `text` is one line without outer white space. It may hold newlines inside strings.
  Result parse(std::string_view text);

  // Judges a physical line that starts inside a string, so that a long value is not parsed again and again.
  Result resume_string(std::string_view text);

  // After a complete parse(). The time is as sent, or empty.
  const Line& line() const { return line_; }
  // After a complete parse(): the field values as sent, in the text that was given.
  const std::vector<std::string_view>& values() const { return values_; }

  // After anything but a complete parse.
  std::string_view cause() const { return cause_; }
  std::size_t fault_offset() const { return fault_offset_; }

 private:
  void start(std::string_view text);
  Result finish(bool complete) const;

  bool encoding();
  bool series();
  bool tag();
  bool field();
  bool string_rest();
  bool rest_of_line();
  bool name(bool ends_at_equals, std::string_view if_missing);
  void blame_carriage_return();
  void add_missing_zeros();

  bool at(char c) const { return position_ < text_.size() && text_[position_] == c; }
  bool accept(char c);
  bool fail(std::string_view cause, std::size_t offset);
  bool fail_after_name(std::string_view cause);

  std::string_view text_;
  std::size_t position_ = 0;
  bool string_is_open_ = false;
  std::string_view cause_;
  std::size_t fault_offset_ = 0;

  Line line_;
  std::vector<std::uint32_t> marks_;
  std::vector<std::string_view> values_;
  std::vector<std::size_t> missing_zeros_;
  std::string repaired_;
  TagKeys tag_keys_;
};

}  // namespace spillway
