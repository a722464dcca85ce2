#pragma once

#include <string>
#include <vector>

#include "protocol/line.hpp"
#include "protocol/tag_keys.hpp"

namespace spillway {

// The grammar, one byte at a time. It is the authority on what is valid, and the one that explains why not.
// It also mends the flaws that have one clear meaning. What it has passed once, it passes again unchanged.
class Parser {
 public:
  enum class Result { complete, open_string, invalid };

  static constexpr std::string_view lone_carriage_return =
      "a carriage return does not end a line; use LF or CRLF";

  // `text` is one line without outer white space. It may hold newlines inside strings.
  Result parse(std::string_view text);

  // Judges a physical line that starts inside a string, so that a long value is not parsed again and again.
  Result resume_string(std::string_view text);

  // After a complete parse(). The time is as sent, or empty.
  const Line& line() const { return line_; }
  // After a complete parse(): the field values, in line().body.
  const std::vector<std::string_view>& values() const { return values_; }

  // After a complete parse(). Columns count in the text that was given.
  std::span<const Repair> repairs() const { return repairs_; }
  // Whether the grammar needed a change, which may be too slight to count as a repair.
  bool has_patched() const { return has_patched_; }

  // After anything but a complete parse.
  std::string_view cause() const { return cause_; }
  std::size_t fault_offset() const { return fault_offset_; }

 private:
  // Replaces `length` bytes of the text.
  struct Patch {
    std::size_t offset = 0;
    std::size_t length = 0;
    std::string_view with;
  };

  void start(std::string_view text);
  Result finish(bool complete) const;
  Result read(std::string_view text);
  void apply_patches();

  bool series();
  bool tag();
  bool tag_value();
  bool field();
  bool unquoted_value(std::size_t field_start);
  bool string_value();
  bool string_rest();
  bool inner_quotes();
  bool skip_to_reopening_quote();
  bool rest_of_line();
  bool name(bool ends_at_equals);
  bool required_name(bool ends_at_equals, std::string_view if_missing);
  void blame_carriage_return();
  void repair(Flaw flaw, std::size_t offset);
  bool has_repaired(Flaw flaw) const;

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
  TagKeys tag_keys_;

  std::vector<Patch> patches_;  // In the order of their offsets.
  std::vector<Repair> repairs_;
  bool has_patched_ = false;
  std::string patched_;
  std::string recoded_;
};

}  // namespace spillway
