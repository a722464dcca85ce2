#include <sys/socket.h>

#include <set>

#include "e2e/common.hpp"

namespace spillway::test {
namespace {

/// Sends `text` on a new connection in two parts, which the daemon reads one at a time.
void send_split(const Daemon& daemon, std::string_view text, std::size_t cut) {
  const auto before = daemon.listener("bytes_received");
  const Socket sender = daemon.connect();
  sender.send(text.substr(0, cut));
  daemon.wait_for_listener("bytes_received", before + static_cast<std::int64_t>(cut));
  sender.send(text.substr(cut));
}

TEST_CASE("a line over the limit costs neither its neighbours nor its connection") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url(), .listener = "max_line_bytes: 1KiB"});
  const Socket sender = daemon.connect();
  sender.send(join_lines({"a v=1 1", line_of_size(300'000), "c v=3 3"}));
  upstream.wait_for_lines(2);
  sender.send("d v=4 4\n");
  CHECK(upstream.wait_for_lines(3) == Lines{"a v=1 1", "c v=3 3", "d v=4 4"});
  CHECK(daemon.listener("lines_skipped/too_long") == 1);
}

TEST_CASE("the tail of a datagram that did not fit the read buffer is never forwarded") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url(), .listen = "unixgram://${DIR}/in.sock"});
  // A buffer of 256 KiB ends inside one of these 11-byte lines.
  const std::string datagram = join_lines(Lines(30'000, "t v=123456"));
  const Socket sender = daemon.connect();
  const auto room = static_cast<int>(datagram.size());
  REQUIRE(::setsockopt(sender.descriptor(), SOL_SOCKET, SO_SNDBUF, &room, sizeof room) == 0);
  sender.send(datagram);
  daemon.wait_for_listener("lines_skipped/truncated", 1);
  const Lines arrived = upstream.wait_for_lines(daemon.listener("lines_routed"));
  CHECK_FALSE(arrived.empty());
  CHECK(
      std::ranges::all_of(arrived, [](const std::string& line) { return line.starts_with("t v=123456 "); }));
}

TEST_CASE("the tail of a reset stream is never forwarded, and that of a closed stream is") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  Socket sender = daemon.connect();
  sender.send("whole v=1 1\ncut v=12");
  daemon.wait_for_listener("lines_routed", 1);
  sender.reset();
  daemon.wait_for_listener("lines_skipped/truncated", 1);
  daemon.send("last v=2 2");
  CHECK(upstream.wait_for_lines(2) == Lines{"whole v=1 1", "last v=2 2"});
}

TEST_CASE("a newline in a string stays in its point wherever the stream is split") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  const std::string text = "ev msg=\"up\ndown\" 1\nok v=1 2\n";
  std::string expected;
  for (int cut = 1; cut < std::ssize(text); ++cut) {
    send_split(daemon, text, cut);
    daemon.wait_for_listener("lines_routed", 2 * cut);
    expected += text;
  }
  drain(daemon);
  CHECK(join_lines(upstream.lines()) == expected);
}

TEST_CASE("an unclosed quote costs one line wherever the stream is split") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  const std::string text = "ev msg=\"up 1\nok v=1 2\n";
  for (int cut = 1; cut < std::ssize(text); ++cut) {
    send_split(daemon, text, cut);
    daemon.wait_for_listener("lines_routed", cut);
    CHECK(daemon.listener("lines_skipped/invalid") == cut);
  }
  CHECK(upstream.wait_for_lines(text.size() - 1) == Lines(text.size() - 1, "ok v=1 2"));
}

TEST_CASE("an unclosed quote does not hold back the next line on a stream that stays open") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  const Socket sender = daemon.connect();
  sender.send("ev msg=\"up 1\nok v=1 2\n");
  CHECK(upstream.wait_for_lines(1) == Lines{"ok v=1 2"});
  CHECK(daemon.listener("lines_skipped/invalid") == 1);
}

TEST_CASE("a tag that ends in a backslash is skipped, and the cause says so") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url(), .listen = "udp://127.0.0.1:0"});
  daemon.send("fs,dir=E:\\ free=5i 1\nfs,dir=a\\ b free=6i 2\n");
  CHECK(upstream.wait_for_lines(1) == Lines{"fs,dir=a\\ b free=6i 2"});
  CHECK(daemon.stats()["skip_ledger/recent/0/detail"].text() == Containing{"backslash"});
}

TEST_CASE("comments, and all that Windows adds to a file, are not forwarded") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  SUBCASE("a comment with an open quote") {
    daemon.send("# note a=\"x\nm v=1 1\nm v=2 2\n");
  }
  SUBCASE("a byte order mark, CRLF, empty rows and no last newline") {
    daemon.send("\xEF\xBB\xBFm v=1 1\r\n\r\n\r\nm v=2 2");
  }
  CHECK(upstream.wait_for_lines(2) == Lines{"m v=1 1", "m v=2 2"});
  CHECK(daemon.listener("lines_received") == 2);
}

TEST_CASE("untimed lines get distinct stamps, which a retry repeats") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 503});
  const Daemon daemon({.url = upstream.url(), .listen = "udp://127.0.0.1:0"});
  daemon.send("hit n=1i\nhit n=2i\nhit n=3i");
  const std::string first_attempt = upstream.wait_for_requests(1)[0].body;
  upstream.heal();

  const Lines arrived = upstream.wait_for_lines(3);
  CHECK(join_lines(arrived) == first_attempt);
  std::set<std::string> stamps;
  for (const std::string& line : arrived) stamps.insert(line.substr(line.rfind(' ')));
  CHECK(stamps.size() == 3);
}

TEST_CASE("under an explicit ns, a timestamp that looks like seconds is forwarded as sent, with a warning") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url(), .listener = "precision: ns"});
  const std::string line = fmt::format("m v=1 {}", std::time(nullptr));
  daemon.send(line);
  CHECK(upstream.wait_for_lines(1) == Lines{line});
  CHECK(daemon.listener("lines_with_suspect_time") == 1);
  daemon.wait_for_log("precision");
}

TEST_CASE("mended lines are delivered and counted, and each kind of flaw is logged once") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url(), .listen = "udp://127.0.0.1:0"});
  using namespace std::string_literals;
  daemon.send("a,first= v=1 1\nb,second= v=2,w=NaN 2\nclean v=3 3\nc v=4 1800000000\0"s);
  CHECK(upstream.wait_for_lines(4) ==
        Lines{"a v=1 1", "b v=2 2", "clean v=3 3", "c v=4 1800000000000000000"});
  daemon.wait_for_listener("lines_repaired", 3);
  CHECK(daemon.listener("lines_with_suspect_time") == 0);

  daemon.wait_for_log("NUL bytes");
  CHECK(daemon.log() == Containing{"empty value was removed: a,first= v=1 1"});
  CHECK(daemon.log() == Containing{"infinite was removed: b,second="});
  CHECK_FALSE(daemon.log().contains("empty value was removed: b"));
}

TEST_CASE("a repeated bad line is counted every time, and entered in the ledger once") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  daemon.send("cpu,host=a v=\ncpu,host=a v=\ncpu,host=a v=\n");
  daemon.wait_for_listener("lines_skipped/invalid", 3);
  const Json ledger = daemon.stats()["skip_ledger"];
  CHECK(ledger["size"].number() == 1);
  CHECK(ledger["duplicates"].number() == 2);
  CHECK(ledger["recent/0/reader"].text() == daemon.address() + " invalid");
  CHECK(ledger["recent/0/sample"].text() == "cpu,host=a v=");
  CHECK(ledger["recent/0/sightings"].number() == 3);
}

TEST_CASE("a million distinct bad lines leave memory flat and the log short" * doctest::test_suite("heavy")) {
  const FakeUpstream upstream;
  Daemon daemon({.url = upstream.url()});
  const auto send_bad_lines = [&](int from, int to) {
    std::string text;
    for (int n = from; n < to; ++n) text += fmt::format("bad{} v=\n", n);
    daemon.send(text + "good v=1 1\n");
    daemon.wait_for_listener("lines_skipped/invalid", to);
  };
  const std::size_t log_lines_at_start = split_lines(daemon.log()).size();
  send_bad_lines(0, 100'000);
  const std::size_t warmed_up = daemon.process().peak_memory();
  send_bad_lines(100'000, 1'000'000);

  CHECK(daemon.process().peak_memory() < warmed_up + 4 * mebibyte);
  CHECK(split_lines(daemon.log()).size() < log_lines_at_start + 5);
  CHECK(daemon.stats()["skip_ledger/size"].number() == 10'000);
  CHECK(daemon.stats()["skip_ledger/recent"].items().size() == 32);
  CHECK(upstream.wait_for_lines(2).size() == 2);
}

}  // namespace
}  // namespace spillway::test
