#include "ingest/http/head.hpp"

#include <boost/beast/core/string.hpp>
#include <utility>

#include "base/text.hpp"

namespace spillway {
namespace {

bool is_word(std::string_view text, std::string_view word) {
  return text.size() == word.size() &&
         boost::beast::iequals({text.data(), text.size()}, {word.data(), word.size()});
}

bool lists_word(std::string_view list, std::string_view word) {
  while (!list.empty()) {
    if (is_word(trim(take_until(list, ',')), word)) return true;
  }
  return false;
}

Reply not_http(std::string_view cause) {
  return Reply::error(400, "not a valid HTTP request: " + std::string(cause));
}

}  // namespace

std::optional<Reply> HeadReader::read(std::string_view line) {
  // A proxy in front may have taken a stray CR for the end of a line.
  if (std::ranges::any_of(line, [](unsigned char c) { return c < ' ' && c != '\t'; })) {
    return not_http("its head holds a control character");
  }
  if (head_.method.empty()) return line.empty() ? std::nullopt : read_request_line(line);
  if (line.starts_with(' ') || line.starts_with('\t')) {
    field_.append(" ").append(trim(line));
    return std::nullopt;
  }
  std::optional<Reply> refusal = field_.empty() ? std::nullopt : read_field(field_);
  field_ = line;
  if (line.empty()) finish();
  return refusal;
}

std::optional<Reply> HeadReader::read_request_line(std::string_view line) {
  head_.method = take_until(line, ' ');
  head_.target = take_until(line, ' ');
  if (head_.method.empty() || !skip_prefix(line, "HTTP/1.") || line.size() != 1 || !is_digit(line.front())) {
    return not_http(
        "it must start like POST /write?db=NAME HTTP/1.1. Plain lines go to a tcp:// listener, and a body "
        "must be as long as its Content-Length");
  }
  is_http_1_0_ = line == "0";
  head_.keep_alive = !is_http_1_0_;
  return std::nullopt;
}

std::optional<Reply> HeadReader::read_field(std::string_view field) {
  if (!field.contains(':')) return not_http("a header has no colon");
  const std::string_view name = take_until(field, ':');
  const std::string_view value = trim(field);
  if (name.contains(' ') || name.contains('\t')) return not_http("the name of a header holds a space");

  if (is_word(name, "Content-Length")) return read_length(value);
  if (is_word(name, "Transfer-Encoding")) {
    if (!is_word(value, "chunked") || std::exchange(head_.is_chunked, true)) {
      return Reply::error(400, "Transfer-Encoding must be chunked, once, or left out");
    }
  } else if (is_word(name, "Authorization")) {
    if (head_.authorization.empty()) head_.authorization = value;
  } else if (is_word(name, "Content-Encoding")) {
    if (head_.content_encoding.empty()) head_.content_encoding = value;
  } else if (is_word(name, "Connection")) {
    head_.keep_alive = !lists_word(value, "close") && (head_.keep_alive || lists_word(value, "keep-alive"));
  } else if (is_word(name, "Expect")) {
    head_.expects_continue = !is_http_1_0_ && lists_word(value, "100-continue");
  } else if (is_word(name, "User-Agent")) {
    head_.user_agent = value;
  } else if (is_word(name, "Origin")) {
    head_.has_origin = true;
  }
  return std::nullopt;
}

std::optional<Reply> HeadReader::read_length(std::string_view value) {
  if (value.empty()) return std::nullopt;
  const auto length = to_integer<std::uint64_t>(value);
  if (!length) return not_http("Content-Length is not a number");
  if (head_.content_length.value_or(*length) != *length) return not_http("it has two lengths");
  head_.content_length = length;
  return std::nullopt;
}

std::size_t HeadReader::memory() const {
  return field_.capacity() + head_.method.size() + head_.target.size() + head_.authorization.size() +
         head_.content_encoding.size() + head_.user_agent.size();
}

// Where a proxy in front could see the body end elsewhere, what follows must not be read as a request.
void HeadReader::finish() {
  is_done_ = true;
  if (head_.is_chunked && (head_.content_length || is_http_1_0_)) forbid_keep_alive();
  if (head_.is_chunked) head_.content_length.reset();
}

}  // namespace spillway
