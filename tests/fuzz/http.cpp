// Any bytes, read as HTTP requests: all at once, and again in pieces.

#include "fuzz/input.hpp"
#include "ingest/http/api.hpp"

namespace spillway::test {
namespace {

constexpr std::size_t max_body_bytes = 100'000;

struct Reading {
  std::string target;
  std::string body;  // Only of a request that was read to its end.
  std::size_t length = 0;
  bool keep_alive = false;

  bool operator==(const Reading&) const = default;
};

void check_head(const RequestHead& head) {
  require(!head.is_chunked || !head.content_length, "a body has one framing");
  const Call call = understand(head, ListenerConfig());
  if (const auto* reply = std::get_if<Reply>(&call)) {
    require(reply->on_the_wire(false, false).ends_with("\r\n\r\n"), "a reply can be written");
  }
}

// Gives the parser `step` more bytes whenever it asks.
Reading read_request(std::string_view text, std::size_t step) {
  RequestParser parser(max_body_bytes);
  std::string body;
  std::string_view given = text.substr(0, 0);
  while (true) {
    const RequestParser::Event event = parser.parse(given);
    const auto used = static_cast<std::size_t>(given.data() - text.data());
    switch (event) {
      case RequestParser::Event::needs_more:
        if (used + given.size() == text.size()) return {};
        given = text.substr(used, given.size() + step);
        break;
      case RequestParser::Event::head:
        check_head(parser.head());
        break;
      case RequestParser::Event::body:
        body += parser.body();
        require(body.size() <= max_body_bytes, "the body is bounded");
        break;
      case RequestParser::Event::complete:
        return {parser.head().target, body, used, parser.head().keep_alive};
      case RequestParser::Event::failed:
        require(parser.failure().status / 100 == 4, "bad input is the sender's fault");
        return {};
    }
  }
}

void fuzz(Input input) {
  // Most inputs start with a good request line, so that they get further.
  const std::string_view start = input.byte() % 4 == 0 ? "" : "POST /write?db=d HTTP/1.1\r\n";
  const std::size_t step = 1 + input.byte();
  const std::string requests = std::string(start).append(input.rest());
  for (std::string_view rest = requests; !rest.empty();) {
    const Reading whole = read_request(rest, rest.size());
    require(read_request(rest, step) == whole, "it does not matter how the bytes are cut");
    if (!whole.keep_alive) return;
    rest.remove_prefix(whole.length);
  }
}

}  // namespace
}  // namespace spillway::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  spillway::test::fuzz({data, size});
  return 0;
}
