#include <doctest/doctest.h>

#include "spool/frail_storage.hpp"
#include "spool/logs.hpp"

namespace spillway::test {
namespace {

constexpr std::uint64_t small_segment = 200;

struct Promises {
  LineNumber delivered = 0;  // The server has the lines before this.
  Position synced;           // As of the last sync that returned.
};

void check_recovery(Storage& disk, const Promises& promised) {
  SegmentLog log(borrow(disk));
  const Position position = log.extent().position;
  REQUIRE(position.committed <= promised.delivered);
  REQUIRE(position.committed >= promised.synced.committed);

  const auto lines = waiting_lines(log);
  for (LineNumber line = promised.delivered; line < promised.synced.tail; ++line) {
    REQUIRE(lines.contains(line));
  }
  for (const auto& [number, text] : lines) REQUIRE(text == line_numbered(number));

  append(log, 2, small_segment);
  auto expected = lines;
  for (const LineNumber line : {position.tail, position.tail + 1}) expected[line] = line_numbered(line);
  REQUIRE(waiting_lines(SegmentLog(borrow(disk))) == expected);
}

TEST_CASE("property: a power cut before any write, sync, rename or delete loses nothing that was promised") {
  std::size_t cuts = 0;
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    FrailStorage disk;
    Promises promised;
    disk.before_change = [&] {
      ++cuts;
      CAPTURE(cuts);
      check_recovery(*disk.after_power_cut(nullptr), promised);
      for (int again = 0; again < 3; ++again) check_recovery(*disk.after_power_cut(&random), promised);
    };

    std::optional<SegmentLog> log(borrow(disk));
    for (int step = 0; step < 80; ++step) {
      const Position position = log->extent().position;
      const auto choice = random() % 23;
      if (choice < 10) {
        append(*log, 1 + random() % 6, small_segment);
      } else if (choice < 14) {
        promised.delivered += random() % (position.tail - promised.delivered + 1);
        log->commit(promised.delivered);
      } else if (choice < 18) {
        log->sync();
        promised.synced = position;
      } else if (choice == 18) {
        log->trim(0);
      } else if (choice < 22) {
        log->pack_one(position.committed + random() % 8);
      } else {
        log.emplace(borrow(disk));  // Killed, and started again.
      }
    }
    log->close();
  }
  CHECK(cuts > 1000);
}

TEST_CASE("property: a disk that fails at any moment leaves exactly the lines that were published") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    FrailStorage disk;
    SegmentLog log(borrow(disk));
    for (int step = 0; step < 20; ++step) {
      disk.before_change = [countdown = random() % 8]() mutable {
        if (countdown-- == 0) throw std::system_error(std::make_error_code(std::errc::no_space_on_device));
      };
      RecordBuffer records;
      records.set_record_bytes(40);
      const LineNumber tail = log.extent().position.tail;
      for (LineNumber line = tail; line < tail + 20; ++line) records.add_line(line_numbered(line));
      try {
        log.write(records, WallTime(), small_segment);
        log.publish();
      } catch (const std::system_error&) {
        log.roll_back();
      }
      try_to([&] { log.pack_one(0); });
    }
    disk.before_change = [] {};
    const std::string expected = lines_numbered(0, log.extent().position.tail);
    REQUIRE(waiting_text(log) == expected);
    REQUIRE(waiting_text(SegmentLog(borrow(disk))) == expected);
  }
}

}  // namespace
}  // namespace spillway::test
