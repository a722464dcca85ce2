#include "protocol/parser.hpp"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <iterator>

#include "base/text.hpp"
#include "protocol/value.hpp"

namespace spillway {
namespace {

constexpr std::string_view text_after_string = "text follows a string's closing quote";

constexpr bool is_delimiter(char c) {
  return c == ',' || c == ' ' || c == '=';
}
constexpr bool is_control(char c) {
  return static_cast<unsigned char>(c) < ' ' && c != '\t';
}

// The bytes that may be more than text in a name.
constexpr auto is_special = [] {
  std::array<bool, 256> table{};
  for (char c = 0; c < 127; ++c) table[c] = is_delimiter(c) || is_control(c) || c == '\\';
  return table;
}();

}  // namespace

Parser::Result Parser::parse(std::string_view text) {
  repairs_.clear();
  Result result = read(text);
  has_patched_ = !patches_.empty();
  if (result == Result::invalid) blame_carriage_return();
  if (result != Result::complete) return result;

  // A changed line is read again, so that it is held to the same rules as any other.
  if (has_patched_) {
    apply_patches();
    result = read(patched_);
  }
  if (result == Result::complete && !is_utf8(text_)) {
    repair(Flaw::not_utf8, utf8::find_invalid(text.begin(), text.end()) - text.begin());
    recoded_.clear();
    utf8::replace_invalid(text_.begin(), text_.end(), std::back_inserter(recoded_));
    result = read(recoded_);
  }
  assert(patches_.empty());
  return result;
}

Parser::Result Parser::resume_string(std::string_view text) {
  repairs_.clear();
  start(text);
  values_.emplace_back();  // The string.
  if (!string_rest()) return finish(false);
  // Such a quote more likely opens a string of a new line, and the line before was cut short.
  const bool may_be_opening = text.substr(0, position_).ends_with("=\"");
  return finish((may_be_opening || inner_quotes()) && rest_of_line());
}

void Parser::start(std::string_view text) {
  text_ = text;
  position_ = 0;
  string_is_open_ = false;
  line_ = {.body = text};
  marks_.clear();
  values_.clear();
  patches_.clear();
}

Parser::Result Parser::finish(bool complete) const {
  if (complete) return Result::complete;
  return string_is_open_ ? Result::open_string : Result::invalid;
}

Parser::Result Parser::read(std::string_view text) {
  start(text);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return finish(fail("the text is UTF-16; save it as UTF-8", 0));
  }
  return finish(series() && field() && rest_of_line());
}

void Parser::apply_patches() {
  patched_.clear();
  std::size_t copied = 0;
  for (const Patch& patch : patches_) {
    patched_.append(text_, copied, patch.offset - copied).append(patch.with);
    copied = patch.offset + patch.length;
  }
  patched_.append(text_, copied);
}

bool Parser::series() {
  if (!required_name(false, "measurement is missing")) return false;
  while (at(',')) {
    if (!tag()) return false;
  }
  if (!at(' ')) return fail_after_name("fields are missing");
  marks_.push_back(static_cast<std::uint32_t>(position_));
  line_.tags = Tags(text_.data(), marks_);
  if (tag_keys_.repeat_in(text_.data(), marks_)) return fail("a tag key is repeated", marks_.front() + 1);
  while (accept(' ')) {
  }
  return true;
}

bool Parser::tag() {
  const std::size_t comma = position_++;
  marks_.push_back(static_cast<std::uint32_t>(comma));
  if (!required_name(true, "tag key is missing")) return false;
  marks_.push_back(static_cast<std::uint32_t>(position_));
  if (!accept('=')) return fail_after_name("tag has no '='");
  if (!at(',') && !at(' ')) return tag_value();

  repair(Flaw::empty_tag, comma + 1);
  patches_.push_back({comma, position_ - comma, ""});
  marks_.resize(marks_.size() - 2);
  return true;
}

bool Parser::tag_value() {
  const std::size_t start = position_;
  if (!name(true)) return false;
  if (!at('=')) return true;
  // `dir=E:\,host=a` is more likely two tags than one.
  if (text_.substr(start, position_ - start).contains("\\,")) {
    return fail_after_name("tag value holds an unescaped '='");
  }
  repair(Flaw::equals_in_tag, position_);
  while (at('=')) {
    patches_.push_back({position_++, 0, "\\"});
    if (!name(true)) return false;
  }
  return true;
}

bool Parser::field() {
  const std::size_t start = position_;
  if (!required_name(true, "field key is missing")) return false;
  if (!accept('=')) return fail_after_name("field has no '='");
  return at('"') ? string_value() : unquoted_value(start);
}

bool Parser::unquoted_value(std::size_t field_start) {
  const std::size_t start = position_;
  const auto ends_value = [](char c) { return c == ',' || c == ' '; };
  const std::string_view value(text_.begin() + start,
                               std::find_if(text_.begin() + start, text_.end(), ends_value));
  position_ += value.size();

  const ValueCheck check = check_value(value);
  if (check.fault.empty()) {
    if (check.missing_zero) patches_.push_back({start + *check.missing_zero, 0, "0"});
    values_.push_back(value);
    return true;
  }
  if (!is_not_finite(value)) return fail(check.fault, start);
  if (values_.empty() && !at(',')) return fail("every field is NaN or infinite", start);

  // One comma goes with it: the one before it, unless it would be the first field.
  repair(Flaw::not_finite, start);
  patches_.push_back({field_start - (values_.empty() ? 0 : 1), position_ - field_start + 1, ""});
  return true;
}

bool Parser::string_value() {
  const std::size_t start = position_++;
  if (!string_rest() || !inner_quotes()) return false;
  values_.push_back(text_.substr(start, position_ - start));
  return true;
}

// After what seemed a closing quote. InfluxDB 1 reads `"gate "B" open"` as one string, if no delimiter stands
// between the inner quotes.
bool Parser::inner_quotes() {
  for (bool is_first = true; position_ < text_.size() && !at(',') && !at(' '); is_first = false) {
    const std::size_t closing = position_ - 1;
    if (!skip_to_reopening_quote()) return fail(text_after_string, closing + 1);
    if (is_first) repair(Flaw::quote_in_string, closing);
    patches_.push_back({closing, 0, "\\"});
    patches_.push_back({position_++, 0, "\\"});
    if (!string_rest()) return false;
  }
  return true;
}

bool Parser::skip_to_reopening_quote() {
  for (; position_ < text_.size() && !at('"'); ++position_) {
    if (is_delimiter(text_[position_])) return false;
    if (at('\\') && !text_.substr(position_).starts_with("\\,")) ++position_;
  }
  return at('"');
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
  if (!at(' ')) return fail(text_after_string, position_);
  while (accept(' ')) {
  }
  line_.body = text_.substr(0, position_ - 1);
  line_.time = text_.substr(position_);
  const std::string_view digits = line_.time.substr(at('-') ? 1 : 0);
  return (!digits.empty() && std::ranges::all_of(digits, is_digit)) ||
         fail("timestamp is not a whole number", position_);
}

bool Parser::name(bool ends_at_equals) {
  std::size_t backslashes = 0;
  std::size_t plain = position_;
  while (plain < text_.size() && !is_special[static_cast<unsigned char>(text_[plain])]) ++plain;
  for (position_ = plain; position_ < text_.size(); ++position_) {
    const char c = text_[position_];
    if (is_control(c)) return fail("a name or tag holds a control character", position_);
    if (is_delimiter(c) && backslashes % 2 == 0 && (c != '=' || ends_at_equals)) {
      // After `\\`, InfluxDB 1 and 2 take the delimiter as escaped and other servers do not.
      return backslashes == 0 || fail("a name or tag ends in a backslash", position_ - 1);
    }
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return true;
}

bool Parser::required_name(bool ends_at_equals, std::string_view if_missing) {
  const std::size_t start = position_;
  return name(ends_at_equals) && (position_ > start || fail(if_missing, start));
}

// Lines that end in CR alone run together, and would be blamed for whatever comes before it.
void Parser::blame_carriage_return() {
  const std::size_t offset = text_.find('\r', fault_offset_);
  if (offset < text_.find_first_of(", \"", fault_offset_)) {
    fail(lone_carriage_return, offset);
  }
}

void Parser::repair(Flaw flaw, std::size_t offset) {
  repairs_.push_back({flaw, offset + 1});
}

bool Parser::has_repaired(Flaw flaw) const {
  return std::ranges::contains(repairs_, flaw, &Repair::flaw);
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
  const bool is_in_last_name =
      marks_.size() < 2 || escape > marks_.back() || has_repaired(Flaw::equals_in_tag);
  const bool hid_delimiter = values_.empty() && escape != std::string_view::npos && escape + 1 < position_ &&
                             is_delimiter(text_[escape + 1]) && is_in_last_name;
  if (!hid_delimiter) return fail(cause, position_);
  return fail("a backslash escapes the delimiter after it; a name or tag cannot end in one", escape);
}

}  // namespace spillway
