#include "upstream/response_parser.hpp"

#include <boost/beast/http/basic_parser.hpp>

#include "base/units.hpp"

namespace spillway {
namespace {

constexpr std::size_t max_response_head_bytes = 256_KiB;

}  // namespace

// Beast's parser without its message types, which would set aside as much memory as a server announces.
class ResponseParser::Parser final : public boost::beast::http::basic_parser<false> {
 public:
  explicit Parser(std::size_t max_body_bytes) : max_body_bytes_(max_body_bytes) {
    header_limit(max_response_head_bytes);
    body_limit(std::numeric_limits<std::uint64_t>::max());
    skip(max_body_bytes == 0);
  }

  bool is_cut_short() const { return response.body.size() > max_body_bytes_; }

  Response response;

 private:
  using Error = boost::beast::error_code;
  using Text = boost::beast::string_view;
  using Field = boost::beast::http::field;

  void on_response_impl(int code, Text /*reason*/, int /*version*/, Error& /*error*/) override {
    response.status = code;
  }
  void on_field_impl(Field field, Text /*name*/, Text value, Error& /*error*/) override {
    if (field == Field::retry_after) response.retry_after.assign(value.data(), value.size());
  }
  std::size_t on_body_impl(Text piece, Error& /*error*/) override {
    response.body.append(piece.data(), piece.size());
    return piece.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, Text piece, Error& error) override {
    return on_body_impl(piece, error);
  }

  void on_request_impl(boost::beast::http::verb /*verb*/, Text /*method*/, Text /*target*/, int /*version*/,
                       Error& /*error*/) override {}
  void on_header_impl(Error& /*error*/) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, Error& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/, Error& /*error*/) override {}
  void on_finish_impl(Error& /*error*/) override {}

  std::size_t max_body_bytes_;
};

ResponseParser::ResponseParser(std::size_t max_body_bytes)
    : max_body_bytes_(max_body_bytes), parser_(std::make_unique<Parser>(max_body_bytes)) {}
ResponseParser::~ResponseParser() = default;

ResponseParser::Result ResponseParser::feed(std::string_view bytes) {
  unparsed_ += bytes;
  std::string_view rest = unparsed_;
  boost::beast::error_code error;
  while (!rest.empty() && !error && !parser_->is_done()) {
    rest.remove_prefix(parser_->put(boost::asio::buffer(rest.data(), rest.size()), error));
    const bool was_interim = parser_->is_done() && parser_->response.status / 100 == 1;
    if (was_interim) parser_ = std::make_unique<Parser>(max_body_bytes_);
  }
  unparsed_.erase(0, unparsed_.size() - rest.size());
  if (parser_->is_done() || parser_->is_cut_short()) return Result::complete;
  const bool may_go_on = !error || error == boost::beast::http::error::need_more;
  return may_go_on && unparsed_.size() <= max_response_head_bytes ? Result::needs_more : Result::malformed;
}

ResponseParser::Result ResponseParser::finish() {
  return parser_->is_header_done() && parser_->need_eof() && !parser_->content_length() && !parser_->chunked()
             ? Result::complete
             : Result::needs_more;
}

Response ResponseParser::take_response() {
  return std::move(parser_->response);
}

bool ResponseParser::connection_is_reusable() const {
  return parser_->is_done() && parser_->keep_alive() && unparsed_.empty();
}

}  // namespace spillway
