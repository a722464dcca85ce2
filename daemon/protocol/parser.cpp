#include "protocol/parser.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "protocol/value.hpp"

namespace spillway {
namespace {

constexpr bool is_delimiter(char c) {
  return c == ',' || c == ' ' || c == '=';
}
constexpr bool is_control(char c) {
  return static_cast<unsigned char>(c) < ' ' && c != '\t';
}

}  // namespace

Parser::Result Parser::parse(std::string_view text) {
  start(text);
  const Result result = finish(encoding() && series() && field() && rest_of_line());
  if (result == Result::invalid) blame_carriage_return();
  if (result == Result::complete && !missing_zeros_.empty()) add_missing_zeros();
  return result;
}

Parser::Result Parser::resume_string(std::string_view text) {
  start(text);
  return finish(encoding() && string_rest() && rest_of_line());
}

void Parser::start(std::string_view text) {
  text_ = text;
  position_ = 0;
  string_is_open_ = false;
  line_ = {.body = text};
  marks_.clear();
  values_.clear();
  missing_zeros_.clear();
}

Parser::Result Parser::finish(bool complete) const {
  if (complete) return Result::complete;
  return string_is_open_ ? Result::open_string : Result::invalid;
}

bool Parser::encoding() {
  if (is_utf8(text_)) return true;
  const bool utf16 = text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF");
  return fail(utf16 ? "the text is UTF-16; save it as UTF-8" : "the text is not valid UTF-8", 0);
}

bool Parser::series() {
  if (!name(false, "measurement is missing")) return false;
  while (at(',')) {
    if (!tag()) return false;
  }
  if (!at(' ')) return fail_after_name("fields are missing");
  marks_.push_back(static_cast<std::uint32_t>(position_));
  line_.tags = Tags(text_.data(), marks_);
  if (tag_keys_.repeat_in(line_)) return fail("a tag key is repeated", marks_.front() + 1);
  while (accept(' ')) {
  }
  return true;
}

bool Parser::tag() {
  marks_.push_back(static_cast<std::uint32_t>(position_++));
  if (!name(true, "tag key is missing")) return false;
  marks_.push_back(static_cast<std::uint32_t>(position_));
  if (!accept('=')) return fail_after_name("tag has no '='");
  if (!name(true, "tag value is missing")) return false;
  return !at('=') || fail_after_name("tag value holds an unescaped '='");
}

bool Parser::field() {
  if (!name(true, "field key is missing")) return false;
  if (!accept('=')) return fail_after_name("field has no '='");
  const std::size_t start = position_;
  if (accept('"')) {
    if (!string_rest()) return false;
  } else {
    while (position_ < text_.size() && !at(',') && !at(' ')) ++position_;
    const ValueCheck check = check_value(text_.substr(start, position_ - start));
    if (!check.fault.empty()) return fail(check.fault, start);
    if (check.missing_zero) missing_zeros_.push_back(start + *check.missing_zero);
  }
  values_.push_back(text_.substr(start, position_ - start));
  return true;
}

bool Parser::string_rest() {
  const std::size_t start = position_;
  while (position_ < text_.size()) {
    if (accept('"')) return true;
    position_ += at('\\') ? 2 : 1;
  }
  string_is_open_ = true;
  return fail("string has no closing quote", start == 0 ? 0 : start - 1);
}

bool Parser::rest_of_line() {
  while (accept(',')) {
    if (!field()) return false;
  }
  if (position_ == text_.size()) return true;
  if (!at(' ')) return fail("text follows a string's closing quote", position_);
  while (accept(' ')) {
  }
  line_.body = text_.substr(0, position_ - 1);
  line_.time = text_.substr(position_);
  const std::string_view digits = line_.time.substr(at('-') ? 1 : 0);
  return (!digits.empty() && std::ranges::all_of(digits, is_digit)) ||
         fail("timestamp is not a whole number", position_);
}

bool Parser::name(bool ends_at_equals, std::string_view if_missing) {
  const std::size_t start = position_;
  std::size_t backslashes = 0;
  for (; position_ < text_.size(); ++position_) {
    const char c = text_[position_];
    if (is_control(c)) return fail("a name or tag holds a control character", position_);
    if (is_delimiter(c) && backslashes % 2 == 0 && (c != '=' || ends_at_equals)) {
      // After `\\`, InfluxDB 1 and 2 take the delimiter as escaped and other servers do not.
      if (backslashes > 0) return fail("a name or tag ends in a backslash", position_ - 1);
      break;
    }
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return position_ > start || fail(if_missing, start);
}

// Lines that end in CR alone run together, and would be blamed for whatever comes before it.
void Parser::blame_carriage_return() {
  const std::size_t offset = text_.find('\r', fault_offset_);
  if (offset < text_.find_first_of(", \"", fault_offset_)) {
    fail("a carriage return does not end a line; use LF or CRLF", offset);
  }
}

void Parser::add_missing_zeros() {
  repaired_.clear();
  std::size_t copied = 0;
  for (const std::size_t offset : missing_zeros_) {
    repaired_.append(line_.body, copied, offset - copied).push_back('0');
    copied = offset;
  }
  line_.body = repaired_.append(line_.body, copied);
  line_.tags = Tags(repaired_.data(), marks_);
}

bool Parser::accept(char c) {
  if (!at(c)) return false;
  ++position_;
  return true;
}

bool Parser::fail(std::string_view cause, std::size_t offset) {
  cause_ = cause;
  fault_offset_ = offset;
  return false;
}

// A tag such as `dir=E:\` swallows the delimiter after it, and the damage shows only further on.
bool Parser::fail_after_name(std::string_view cause) {
  const std::size_t escape = text_.substr(0, position_).rfind('\\');
  const bool swallowed = values_.empty() && escape != std::string_view::npos && escape + 1 < position_ &&
                         is_delimiter(text_[escape + 1]) && (marks_.size() < 2 || escape > marks_.back());
  if (!swallowed) return fail(cause, position_);
  return fail("a backslash escapes the delimiter after it; a name or tag cannot end in one", escape);
}

}  // namespace spillway
