#include "watch/top.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "protocol/parser.hpp"
#include "watch/tap.hpp"

namespace spillway {
namespace {

void show(Watcher& watcher, std::string_view text, const Peer& sender = Peer("app")) {
  static Parser parser;
  if (parser.parse(text) != Parser::Result::complete) FAIL("not a line: ", text);
  watcher.observe(parser.line(), sender);
}

Peer from_address(std::uint32_t host, std::uint16_t port) {
  sockaddr_storage storage{};
  const sockaddr_in address{AF_INET, htons(port), {htonl(host)}};
  std::memcpy(&storage, &address, sizeof address);
  return Peer(storage);
}

TEST_CASE("a distinct count is exact at first, and then within a few percent") {
  DistinctCount count;
  std::uint64_t added = 0;
  for (const std::uint64_t goal : {1, 256, 257, 1000, 10'000, 12'000, 200'000}) {
    for (; added < goal; ++added) {
      count.add(hash_text(std::to_string(added)));
      count.add(hash_text(std::to_string(added / 2)));
    }
    const double tolerance = goal <= DistinctCount::exact_up_to ? 1e-9 : 0.05;
    CHECK(static_cast<double>(count.count()) ==
          doctest::Approx(static_cast<double>(goal)).epsilon(tolerance));
  }
}

TEST_CASE("top ranks measurements, and tag order makes no new series") {
  Top top;
  show(top, "small v=1 1");
  show(top, R"(web\ hits,dc=a,the\ id=1 v=1 1)");
  show(top, R"(web\ hits,the\ id=1,dc=a v=2 2)");
  show(top, R"(web\ hits,the\ id=2 v=3 3)", Peer("other"));

  const TopReport report = top.report();
  REQUIRE(report.measurements.size() == 2);
  const TopReport::Measurement& first = report.measurements.front();
  CHECK(first.name == "web hits");
  CHECK(first.volume.lines == 3);
  CHECK(first.series == 2);
  CHECK(first.widest_tag.value_or(TopReport::Tag()).key == "the id");
  CHECK(first.widest_tag.value_or(TopReport::Tag()).values == 2);
  REQUIRE(first.senders.size() == 2);
  CHECK(first.senders.front().sender == "app");
  CHECK(first.senders.front().lines == 2);
  CHECK(report.measurements.back().volume.bytes == 12);
  CHECK_FALSE(report.measurements.back().widest_tag);
}

TEST_CASE("a flood of measurements does not hide a large one that starts late, and no line goes uncounted") {
  Top top;
  constexpr std::uint64_t flood = 60'000;
  for (std::uint64_t index = 0; index < flood; ++index) {
    show(top, fmt::format("junk{} v=1 1", index));
    if (index >= flood / 2 && index % 10 == 0) show(top, "large v=1 1");
  }
  const TopReport report = top.report();
  CHECK(report.measurements.front().name == "large");
  CHECK(report.measurements.front().volume.lines == flood / 20);
  Volume all = report.other;
  for (const auto& measurement : report.measurements) all += measurement.volume;
  CHECK(all.lines == flood + flood / 20);
}

TEST_CASE("a few ports are told apart, and many are one sender") {
  SenderCounts senders;
  for (std::uint16_t port = 1; port <= 100; ++port) {
    senders.add(from_address(0x0A000001, port).name());
    senders.add(from_address(0x0A000002, port % 4 == 0 ? 7 : 8).name());
  }
  const std::vector<SenderCounts::Row> rows = senders.largest(5);
  REQUIRE(rows.size() == 3);
  CHECK(rows[0].sender == "10.0.0.1");
  CHECK(rows[0].lines == 100);
  CHECK(rows[1].sender == "10.0.0.2:8");
  CHECK(rows[1].lines == 75);
}

TEST_CASE("a busy sender is found among more senders than there are places") {
  SenderCounts senders;
  for (std::uint32_t host = 0; host < 3000; ++host) {
    senders.add(from_address(host, 1).name());
    if (host >= 1000 && host % 4 == 0) senders.add(Peer("busy").name());
  }
  CHECK(senders.largest(1).front().sender == "busy");
  CHECK(senders.largest(1).front().lines == 500);
}

TEST_CASE("a tap that is not read says how many lines it has missed, after those that it kept") {
  Tap tap(Patterns::for_measurements({"m*"}));
  const std::string line = fmt::format("m v=\"{}\" 1", std::string(1015, 'x'));
  REQUIRE(line.size() + 1 == 1_KiB);
  show(tap, "other v=1 1");
  for (std::size_t count = 0; count < Tap::max_unread_bytes / 1_KiB + 7; ++count) show(tap, line);

  const std::string_view text = tap.read(0ms);
  CHECK(text.starts_with(line));
  CHECK(text.substr(Tap::max_unread_bytes) == "# spillway: missed 7 lines\n");
  show(tap, "m v=2 2");
  CHECK(tap.read(0ms) == "m v=2 2\n");
}

}  // namespace
}  // namespace spillway
