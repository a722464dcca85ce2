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

std::string all_text(DeadLetters& letters) {
  std::string text;
  for (const std::string& file : letters.close_files()) text += letters.read(file);
  return text;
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
  const auto kept = DeadLetters::lines_in(text);
  CHECK(text.size() <= 4_KiB);
  CHECK(text.size() > 3_KiB);
  CHECK(kept.back() == "m v=199 1");
  CHECK(letters.counts().lines == kept.size());
  CHECK(letters.counts().evicted == 201 - kept.size());
}

TEST_CASE("a torn last letter is passed over, and any other that cannot be read shows") {
  using Lines = std::vector<std::optional<std::string>>;
  CHECK(DeadLetters::lines_in("{\"line\":\"a\"}\r\n\nnonsense\n{\"line\":\"b") == Lines{"a", std::nullopt});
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
