#include "ingest/http/request.hpp"

#include <fmt/core.h>

#include <boost/beast/http/basic_parser.hpp>

#include "base/gzip.hpp"
#include "ingest/time_slice.hpp"

namespace spillway {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;
using beast::error_code;
using Text = beast::string_view;

constexpr std::size_t max_head_bytes = 16_KiB;
// Gunzip makes room for eight times its input, and stops when that is full.
constexpr std::size_t gzip_piece_bytes = 8_KiB;

}  // namespace

// Beast's parser without its message types, which would copy every header and hold the body twice.
class RequestParser::Parser final : public http::basic_parser<true> {
 public:
  explicit Parser(std::size_t max_body_bytes) : max_body_bytes_(max_body_bytes) {
    header_limit(max_head_bytes);
    body_limit(max_body_bytes);
  }

  Event parse(std::string_view& bytes) {
    if (gunzip_ && gunzip_->has_more_output()) {
      error_code error;
      inflate({}, error);
      return error ? fail(explain(error)) : Event::body;
    }
    while (!is_done()) {
      if (bytes.empty()) return Event::needs_more;
      const bool in_head = !is_header_done();
      error_code error;
      piece.reset();
      bytes.remove_prefix(put(boost::asio::buffer(bytes.data(), bytes.size()), error));
      if (error == http::error::need_more && bytes.size() <= max_head_bytes) return Event::needs_more;
      if (error) return fail(explain(error));
      if (in_head) return start_body();
      if (piece) return Event::body;
    }
    if (gunzip_ && !gunzip_->complete()) return fail(Reply::error(400, "the gzip body is cut short"));
    return Event::complete;
  }

  std::size_t memory() const {
    return head.target.size() + head.authorization.size() + (gunzip_ ? Gunzip::memory() : 0) +
           inflated_.capacity();
  }

  RequestHead head;
  std::optional<std::string_view> piece;
  Reply failure;

 private:
  Event fail(Reply reply) {
    failure = std::move(reply);
    return Event::failed;
  }

  Reply explain(error_code error) const {
    if (error == http::error::body_limit) {
      return Reply::error(
          413, fmt::format("the body is over max_body_bytes ({}); send less at a time", max_body_bytes_));
    }
    if (error == http::error::header_limit || error == http::error::need_more) {
      return Reply::error(431, fmt::format("the headers are over {} bytes", max_head_bytes));
    }
    if (error == boost::system::errc::bad_message) return Reply::error(400, "the body is not valid gzip");
    return Reply::error(400, fmt::format("not a valid HTTP request ({}); plain lines go to a tcp:// listener",
                                         error.message()));
  }

  Event start_body() {
    const std::string& encoding = head.content_encoding;
    if (beast::iequals(encoding, "gzip") || beast::iequals(encoding, "x-gzip")) {
      gunzip_.emplace();
    } else if (!encoding.empty() && !beast::iequals(encoding, "identity")) {
      return fail(Reply::error(415, "Content-Encoding must be gzip, or left out"));
    }
    return Event::head;
  }

  void on_request_impl(http::verb /*verb*/, Text method, Text target, int /*version*/,
                       error_code& /*error*/) override {
    head.method.assign(method.data(), method.size());
    head.target.assign(target.data(), target.size());
  }

  void on_field_impl(http::field field, Text /*name*/, Text value, error_code& /*error*/) override {
    if (is_header_done()) return;  // A trailer.
    if (field == http::field::authorization) head.authorization.assign(value.data(), value.size());
    if (field == http::field::content_encoding) head.content_encoding.assign(value.data(), value.size());
    if (field == http::field::origin) head.has_origin = true;
    if (field == http::field::expect) head.expects_continue = beast::iequals(value, "100-continue");
  }

  std::size_t on_body_impl(Text text, error_code& error) override {
    const std::string_view bytes(text.data(), text.size());
    if (gunzip_) return inflate(bytes.substr(0, gzip_piece_bytes), error);
    piece = bytes.substr(0, TimeSlice::piece_bytes);
    return piece->size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, Text text, error_code& error) override {
    return on_body_impl(text, error);
  }

  // Returns how many of the bytes it took to make the next piece.
  std::size_t inflate(std::string_view bytes, error_code& error) {
    std::string_view rest = bytes;
    inflated_.clear();
    if (!gunzip_->inflate(rest, inflated_, 0)) error = make_error_code(boost::system::errc::bad_message);
    inflated_bytes_ += inflated_.size();
    if (inflated_bytes_ > max_body_bytes_) error = http::error::body_limit;
    piece = inflated_.view();
    return bytes.size() - rest.size();
  }

  void on_response_impl(int /*code*/, Text /*reason*/, int /*version*/, error_code& /*error*/) override {}
  void on_header_impl(error_code& /*error*/) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, error_code& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/, error_code& /*error*/) override {}
  void on_finish_impl(error_code& /*error*/) override {}

  std::size_t max_body_bytes_;
  std::optional<Gunzip> gunzip_;
  ByteBuffer inflated_;
  std::size_t inflated_bytes_ = 0;
};

RequestParser::RequestParser(std::size_t max_body_bytes)
    : parser_(std::make_unique<Parser>(max_body_bytes)) {}
RequestParser::~RequestParser() = default;

RequestParser::Event RequestParser::parse(std::string_view& bytes) {
  return parser_->parse(bytes);
}
const RequestHead& RequestParser::head() const {
  return parser_->head;
}
std::string_view RequestParser::body() const {
  return parser_->piece.value();
}
bool RequestParser::is_complete() const {
  return parser_->is_done();
}
bool RequestParser::keep_alive() const {
  return parser_->keep_alive();
}
const Reply& RequestParser::failure() const {
  return parser_->failure;
}
std::size_t RequestParser::memory() const {
  return parser_->memory();
}

}  // namespace spillway
