#include "spool/dead_letters.hpp"

#include <doctest/doctest.h>

#include "spool/frail_storage.hpp"
#include "spool/logs.hpp"
#include "spool/state_directory.hpp"

namespace spillway::test {
namespace {

void bury(DeadLetters& letters, const std::string& line, std::uint64_t max_bytes = 1_MiB) {
  letters.add(std::array{DeadLetter{"rejected", "said \"no\"", line}}, WallClock::from_time_t(1'800'000'000),
              max_bytes);
}

using Kind = DeadLetter::Kind;

// Each takes about 1 KiB as text.
void bury_many(DeadLetters& letters, std::size_t count, Kind kind, std::uint64_t max_bytes) {
  const std::string words(1000, 'w');
  letters.add(std::vector(count, DeadLetter{"rejected", words, "m v=1 1", kind}), WallTime(), max_bytes);
}

std::string all_text(DeadLetters& letters) {
  std::string text;
  for (const std::string& file : letters.close_files()) text += letters.read(file);
  return text;
}

// A row that cannot be read gives nothing.
std::vector<std::optional<std::string>> lines_in(std::string_view text) {
  std::vector<std::optional<std::string>> lines;
  for (StoredLetter& letter : decode_letters(text)) lines.push_back(std::move(letter.line));
  return lines;
}

TEST_CASE("a dead letter is one line of JSON, and is durable at once") {
  FrailStorage disk;
  DeadLetters letters(borrow(disk));
  bury(letters, "m s=\"a\nb\" 1");
  DeadLetters survivors(disk.after_power_cut(nullptr));
  CHECK(survivors.counts().lines == 1);
  CHECK(
      all_text(survivors) ==
      R"({"time":"2027-01-15T08:00:00Z","reason":"rejected","detail":"said \"no\"","line":"m s=\"a\nb\" 1"})"
      "\n");
}

TEST_CASE("at the cap the oldest dead letters go, and are counted") {
  DeadLetters letters(memory_storage());
  for (int number = 0; number < 200; ++number) bury(letters, fmt::format("m v={} 1", number), 4_KiB);
  bury(letters, std::string(4_KiB, 'x'), 4_KiB);

  const std::string text = all_text(letters);
  const auto kept = lines_in(text);
  CHECK(text.size() <= 4_KiB);
  CHECK(text.size() > 3_KiB);
  CHECK(kept.back() == "m v=199 1");
  CHECK(letters.counts().lines == kept.size());
  CHECK(letters.counts().evicted == 201 - kept.size());
}

TEST_CASE("an unsure letter says so, and each kind is counted apart, also after a restart") {
  const auto disk = memory_storage();
  DeadLetters(borrow(*disk))
      .add(std::array{DeadLetter{"rejected", "d", "a", Kind::unsure}, DeadLetter{"rejected", "d", "b"},
                      DeadLetter{"invalid", "d", "c", Kind::invalid},
                      DeadLetter{"invalid", "d", "\xFF", Kind::invalid}},
           WallTime(), 1_MiB);
  DeadLetters letters(borrow(*disk));
  CHECK(letters.counts().lines == 1);
  CHECK(letters.counts().unsure == 1);
  CHECK(letters.counts().invalid == 2);
  CHECK(all_text(letters).contains(R"("detail":"d","unsure":true,"line":"a"})"));
  CHECK(all_text(letters).contains(R"("detail":"d","line":"b"})"));
}

TEST_CASE("unsure and invalid letters push out no other, and are the first to go") {
  std::uint64_t reported = 0;
  DeadLetters letters(memory_storage(), [&](std::uint64_t lost, std::string_view) { reported += lost; });
  bury_many(letters, 20, Kind::refused, 64_KiB);
  bury_many(letters, 10, Kind::invalid, 64_KiB);
  bury_many(letters, 500, Kind::unsure, 64_KiB);
  const std::uint64_t unsure = letters.counts().unsure;
  REQUIRE(unsure > 20);
  bury_many(letters, 500, Kind::invalid, 64_KiB);
  CHECK(letters.counts().lines == 20);
  CHECK(letters.counts().unsure == unsure);

  bury_many(letters, 20, Kind::refused, 64_KiB);
  CHECK(letters.counts().unsure < unsure);
  CHECK(letters.counts().invalid == 10);
  bury_many(letters, 20, Kind::refused, 64_KiB);
  const DeadLetters::Counts counts = letters.counts();
  CHECK(counts.lines == 60);
  CHECK(counts.unsure == 0);
  CHECK(counts.lines + counts.invalid + counts.evicted == 1070);
  CHECK(reported == counts.evicted);
}

TEST_CASE(
    "a large incident is compressed beyond its start, whether its letters come in heaps or in handfuls") {
  for (const std::size_t at_a_time : {100, 5000}) {
    const auto disk = memory_storage();
    DeadLetters letters(borrow(*disk));
    for (std::size_t done = 0; done < 20'000; done += at_a_time) {
      bury_many(letters, at_a_time, Kind::refused, 12_MiB);
    }
    CHECK(disk->list().front().name == "0000000001.jsonl");
    DeadLetters restarted(borrow(*disk));
    CHECK(restarted.counts().lines == 20'000);
    CHECK(std::ranges::count(all_text(restarted), '\n') == 20'000);
  }
}

TEST_CASE("property: whenever the disk fails, all of the letters are kept or none") {
  bool failed = true;
  for (int changes = 0; failed; ++changes) {
    CAPTURE(changes);
    FrailStorage disk;
    DeadLetters letters(borrow(disk));
    bury_many(letters, 1, Kind::unsure, 64_KiB);
    disk.before_change = [countdown = changes]() mutable {
      if (countdown-- == 0) throw std::system_error(std::make_error_code(std::errc::no_space_on_device));
    };
    const std::string words(1000, 'w');
    std::vector batch(20, DeadLetter{"rejected", words, "m v=1 1"});
    batch.back().kind = Kind::unsure;
    failed = !try_to([&] { letters.add(batch, WallTime(), 64_KiB); });
    disk.before_change = [] {};
    for (const DeadLetters::Counts counts : {letters.counts(), DeadLetters(borrow(disk)).counts()}) {
      REQUIRE(counts.lines == (failed ? 0 : 19));
      REQUIRE(counts.unsure == (failed ? 1 : 2));
    }
  }
}

TEST_CASE("letters are kept after their file was removed or edited, and the count follows") {
  const auto disk = memory_storage();
  std::uint64_t reported = 0;
  DeadLetters letters(borrow(*disk), [&](std::uint64_t lost, std::string_view) { reported += lost; });
  bury(letters, "removed");
  disk->remove(disk->list().at(0).name);
  bury(letters, "edited");
  CHECK(reported == 1);
  overwrite(*disk, disk->list().at(0).name, "{\"line\":\"mended\"}\n");
  bury(letters, "last");
  CHECK(letters.counts().lines == 2);
  CHECK(lines_in(all_text(letters)) == std::vector<std::optional<std::string>>{"mended", "last"});
}

TEST_CASE("a damaged compressed file is an error that names it") {
  const auto disk = memory_storage();
  overwrite(*disk, "0000000001.5.jsonl.gz", "not gzip at all");
  CHECK_THROWS_WITH(DeadLetters(borrow(*disk)).read("0000000001.5.jsonl.gz"),
                    doctest::Contains("0000000001.5.jsonl.gz"));
}

TEST_CASE("a torn last letter is passed over, and any other that cannot be read shows") {
  using Lines = std::vector<std::optional<std::string>>;
  CHECK(lines_in("{\"line\":\"a\"}\r\n\nnonsense\n{\"line\":\"b") == Lines{"a", std::nullopt});
}

TEST_CASE("a database's name never steers a path") {
  const StateDirectory state("/state");
  CHECK(state.spool_of("../x") == "/state/spool/%2E.%2Fx");
  CHECK(state.spool_of("..") == "/state/spool/%2E.");
  CHECK(state.dead_letters_of("a&b=c") == "/state/dead/a%26b%3Dc");
  CHECK_FALSE(StateDirectory::fits_in_a_path(std::string(100, '/')));
}

}  // namespace
}  // namespace spillway::test
