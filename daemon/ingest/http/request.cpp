#include "ingest/http/request.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>

#include "base/text.hpp"
#include "ingest/time_slice.hpp"

namespace spillway {
namespace {

constexpr std::size_t max_head_bytes = 64_KiB;
// Gunzip makes room for eight times its input, and stops when that is full.
constexpr std::size_t gzip_piece_bytes = 8_KiB;

// Any other value is ignored, as InfluxDB ignores it: clients often put a character set there.
constexpr std::array other_compressions{"br", "compress", "deflate", "lz4", "snappy", "zstd"};
constexpr std::array gzip_names{"gzip", "x-gzip"};

bool is_among(std::span<const char* const> names, const std::string& text) {
  return !text.empty() &&
         std::ranges::any_of(names, [&](const char* name) { return boost::iequals(text, name); });
}

Reply bad_chunk() {
  return Reply::error(400, "the body is not in valid chunks, though Transfer-Encoding says so");
}

}  // namespace

RequestParser::Event RequestParser::parse(std::string_view& bytes) {
  if (gunzip_ && gunzip_->has_more_output()) {
    std::string_view no_input;
    return inflate(no_input);
  }
  while (!is_complete()) {
    if (bytes.empty()) return Event::needs_more;
    if (expected_ == Part::content) return read_content(bytes);
    if (const std::optional event = read_line(bytes)) return *event;
  }
  if (gunzip_ && !gunzip_->complete()) return fail(Reply::error(400, "the gzip body is cut short"));
  return Event::complete;
}

std::optional<RequestParser::Event> RequestParser::read_line(std::string_view& bytes) {
  const std::size_t length = std::min(bytes.find('\n'), bytes.size());
  if (line_bytes_ + length >= max_head_bytes) {
    if (expected_ != Part::head) return fail(bad_chunk());
    return fail(Reply::error(431, fmt::format("the headers are over {} bytes", max_head_bytes)));
  }
  if (length == bytes.size()) return Event::needs_more;
  std::string_view line = take_until(bytes, '\n');
  line_bytes_ += length + 1;
  const bool ends_in_crlf = line.ends_with('\r');
  if (ends_in_crlf) line.remove_suffix(1);

  if (expected_ == Part::head) return read_head(line);
  // Proxies disagree on where such a chunk ends.
  if (!ends_in_crlf) head_reader_.forbid_keep_alive();
  if (expected_ == Part::chunk_size) return read_chunk_size(line);
  if (expected_ == Part::chunk_end) {
    if (!line.empty()) return fail(bad_chunk());
    expected_ = Part::chunk_size;
  } else if (line.empty()) {
    expected_ = Part::nothing;
  }
  return std::nullopt;
}

std::optional<RequestParser::Event> RequestParser::read_head(std::string_view line) {
  if (std::optional<Reply> refusal = head_reader_.read(line)) return fail(std::move(*refusal));
  return head_reader_.is_done() ? std::optional(start_body()) : std::nullopt;
}

RequestParser::Event RequestParser::start_body() {
  if (is_among(other_compressions, head().content_encoding)) {
    return fail(Reply::error(415, "Content-Encoding must be gzip, or left out"));
  }
  if (is_among(gzip_names, head().content_encoding)) gunzip_.emplace();
  expected_ = head().is_chunked ? Part::chunk_size : Part::nothing;
  line_bytes_ = 0;
  return expect_content(head().content_length.value_or(0)) ? Event::head : fail_as_too_large();
}

std::optional<RequestParser::Event> RequestParser::read_chunk_size(std::string_view line) {
  const auto size = to_integer<std::uint64_t>(trim(take_until(line, ';')), 16);
  if (!size) return fail(bad_chunk());
  if (*size == 0) expected_ = Part::trailer;
  return expect_content(*size) ? std::nullopt : std::optional(fail_as_too_large());
}

bool RequestParser::expect_content(std::uint64_t bytes) {
  if (bytes > max_body_bytes_ - body_bytes_) return false;
  body_bytes_ += bytes;
  content_left_ = bytes;
  if (bytes > 0) expected_ = Part::content;
  return true;
}

RequestParser::Event RequestParser::read_content(std::string_view& bytes) {
  const std::size_t most = gunzip_ ? gzip_piece_bytes : TimeSlice::piece_bytes;
  const std::string_view offered = bytes.substr(0, std::min<std::uint64_t>(most, content_left_));
  std::string_view unused;
  Event event = Event::body;
  if (gunzip_) {
    unused = offered;
    event = inflate(unused);
  } else {
    piece_ = offered;
  }
  const std::size_t used = offered.size() - unused.size();
  bytes.remove_prefix(used);
  content_left_ -= used;
  line_bytes_ = 0;
  if (content_left_ == 0) expected_ = head().is_chunked ? Part::chunk_end : Part::nothing;
  return event;
}

// Consumes as many of the bytes as it takes to make the next piece.
RequestParser::Event RequestParser::inflate(std::string_view& bytes) {
  inflated_.clear();
  if (!gunzip_->inflate(bytes, inflated_, 0)) return fail(Reply::error(400, "the body is not valid gzip"));
  inflated_bytes_ += inflated_.size();
  piece_ = inflated_.view();
  return inflated_bytes_ > max_body_bytes_ ? fail_as_too_large() : Event::body;
}

RequestParser::Event RequestParser::fail(Reply reply) {
  failure_ = std::move(reply);
  return Event::failed;
}

RequestParser::Event RequestParser::fail_as_too_large() {
  return fail(Reply::error(
      413, fmt::format("the body is over max_body_bytes ({}); send less at a time", max_body_bytes_)));
}

std::size_t RequestParser::memory() const {
  return head_reader_.memory() + (gunzip_ ? Gunzip::memory() : 0) + inflated_.capacity();
}

}  // namespace spillway
