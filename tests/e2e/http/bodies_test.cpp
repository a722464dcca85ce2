#include "e2e/http/client.hpp"

namespace spillway::test {
namespace {

std::string in_chunks(std::string_view body, std::size_t chunk_size) {
  std::string text;
  for (std::size_t at = 0; at < body.size(); at += chunk_size) {
    const std::string_view chunk = body.substr(at, chunk_size);
    text += fmt::format("{:x}\r\n{}\r\n", chunk.size(), chunk);
  }
  return text + "0\r\n\r\n";
}

const std::string chunked = "Transfer-Encoding: chunked\r\n";

TEST_CASE("a gzip body may have several members, which may meet inside a line") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  const Lines lines = numbered_lines(20'000);
  const std::string body = join_lines(lines);
  write(daemon, write_target, gzip(body.substr(0, 13)) + gzip("") + gzip(body.substr(13)), gzipped);
  CHECK(upstream.wait_for_lines(lines.size()) == lines);
}

TEST_CASE("nothing is kept of a body that cannot be decoded to its end") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  const std::string whole = gzip(join_lines(numbered_lines(20'000)));
  std::string wrong_checksum = whole;
  wrong_checksum[whole.size() - 6] ^= 1;
  for (const std::string& body :
       {std::string("m v=1 1\nm v=2 2\n"), whole.substr(0, whole.size() / 2),
        whole.substr(0, whole.size() - 1), wrong_checksum, whole + "m v=1 1\nm v=2 2\n"}) {
    CAPTURE(body.size());
    CHECK(post(daemon, write_target, body, gzipped).status == 400);
  }
  CHECK(post(daemon, write_target, "m v=1 1", {{"Content-Encoding", "br"}}).status == 415);
  check_nothing_kept(daemon, upstream);
}

TEST_CASE("a chunked body arrives whole, with or without gzip") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  const Lines lines = numbered_lines(500);
  HttpConnection client(daemon.address());
  SUBCASE("plain") {
    client.send(request_head(write_target, chunked) + in_chunks(join_lines(lines), 7));
  }
  SUBCASE("gzip") {
    client.send(request_head(write_target, chunked + "Content-Encoding: gzip\r\n") +
                in_chunks(gzip(join_lines(lines)), 7));
  }
  CHECK(client.response().status == 204);
  CHECK(upstream.wait_for_lines(lines.size()) == lines);
}

TEST_CASE("a client that expects 100-continue is told to go on, or why not to") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .listener = "max_body_bytes: 100"}));
  HttpConnection client(daemon.address());
  client.send(request_head(write_target, "Expect: 100-continue\r\nContent-Length: 7\r\n"));
  REQUIRE(client.response().status == 100);
  client.send("m v=1 1");
  CHECK(client.response().status == 204);

  client.send(request_head(write_target, "Expect: 100-continue\r\nContent-Length: 101\r\n"));
  CHECK(client.response().status == 413);
}

TEST_CASE("a body of exactly max_body_bytes is taken") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .listener = "max_body_bytes: 1000"}));
  write(daemon, write_target, line_of_size(1000));
  write(daemon, write_target, gzip(line_of_size(1000)), gzipped);
  CHECK(upstream.wait_for_lines(2) == Lines(2, line_of_size(1000)));
}

TEST_CASE("a body over max_body_bytes gets 413 and nothing of it is kept") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .listener = "max_body_bytes: 1000"}));
  const std::string body = "m v=1 1\n" + line_of_size(993);
  CHECK(post(daemon, write_target, body).status == 413);
  CHECK(post(daemon, write_target, gzip(body), gzipped).status == 413);
  HttpConnection client(daemon.address());
  client.send(request_head(write_target, chunked) + in_chunks(body, 100));
  CHECK(client.response().status == 413);
  check_nothing_kept(daemon, upstream);
}

TEST_CASE("a client that reads only after sending a large body still hears why it was refused") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .listener = "max_body_bytes: 6MiB"}));
  CHECK(post(daemon, write_target, std::string(8 * mebibyte, '\n')).status == 413);
  CHECK(post(daemon, "/write?db=unknown", std::string(5 * mebibyte, '\n')).status == 404);
}

TEST_CASE("a body that inflates to a gibibyte is refused within bounded memory" *
          doctest::test_suite("heavy")) {
  const FakeUpstream upstream;
  Daemon daemon(over_http({.url = upstream.url()}));
  const std::string member = gzip(join_lines(Lines(mebibyte / 8, "m v=1 1")));
  std::string bomb;
  for (int i = 0; i < 1024; ++i) bomb += member;
  REQUIRE(bomb.size() < 32 * mebibyte);
  CHECK(post(daemon, write_target, bomb, gzipped).status == 413);
  CHECK(daemon.process().peak_memory() < 96 * mebibyte);
  check_nothing_kept(daemon, upstream);
}

TEST_CASE("nothing is kept of a request whose client left before its end") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  for (const std::string& request : {request_text(write_target, join_lines(numbered_lines(20'000))),
                                     request_head(write_target, chunked) + in_chunks("m v=1 1\n", 8)}) {
    HttpConnection client(daemon.address());
    client.send(request.substr(0, request.size() - 5));
    daemon.wait_for_listener("connections", 1);
    client.close();
    daemon.wait_for_listener("connections", 0);
  }
  check_nothing_kept(daemon, upstream);
}

TEST_CASE("a body that its timestamps would swell to many times the limit gets 413") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .listener = "max_body_bytes: 1MiB"}));
  CHECK(post(daemon, write_target, join_lines(Lines(170'000, "a v=1"))).status == 413);
  check_nothing_kept(daemon, upstream);
}

}  // namespace
}  // namespace spillway::test
