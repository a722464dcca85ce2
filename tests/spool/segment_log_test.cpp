#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include "spool/frail_storage.hpp"
#include "spool/logs.hpp"

namespace spillway::test {
namespace {

// Four records of three lines in one segment, as a crash leaves them.
struct SmallSpool {
  SmallSpool() {
    SegmentLog log(borrow(*disk));
    for (int record = 0; record < 4; ++record) append(log, 3);
    bytes = read_whole(*disk, segment_name(0));
    position = read_whole(*disk, Position::file_name);
  }

  void replace_segment(std::string_view contents) const {
    overwrite(*disk, segment_name(0), contents);
    overwrite(*disk, Position::file_name, position);
  }

  const std::size_t record_bytes = RecordHeader::size + 3 * line_bytes;
  std::unique_ptr<Storage> disk = memory_storage();
  std::string bytes;
  std::string position;
};

std::string hex(std::string_view bytes) {
  return fmt::format("{:02x}", fmt::join(std::vector<unsigned char>(bytes.begin(), bytes.end()), " "));
}

TEST_CASE("the bytes are those of the example in docs/spool-format.md") {
  const auto disk = memory_storage();
  overwrite(*disk, Position::file_name, encode_position({7, 7}));
  SegmentLog log(borrow(*disk));
  RecordBuffer records;
  records.begin_write();
  records.add_line("m v=1 1\n");
  log.write(records, WallClock::from_time_t(1'800'000'000), 1_MiB);
  log.publish();
  log.close();
  CHECK(hex(read_whole(*disk, "00000000000000000007.v1.log")) ==
        "ff 01 00 50 5c 18 a3 01 07 00 00 00 00 00 00 00 01 00 00 00 08 00 00 00 3f d6 1b 1d 39 89 2d db "
        "6d 20 76 3d 31 20 31 0a");
  CHECK(hex(read_whole(*disk, "position.v1")) ==
        "07 00 00 00 00 00 00 00 08 00 00 00 00 00 00 00 28 52 b7 d5");
  CHECK(checksum("123456789") == 0xE3069283);
}

TEST_CASE("a restart goes on from the committed line, also in the middle of a record") {
  const auto disk = memory_storage();
  {
    SegmentLog log(borrow(*disk));
    for (int record = 0; record < 10; ++record) append(log, 5, 200);
    log.commit(23);
  }
  SegmentLog log(borrow(*disk));
  append(log, 2);
  CHECK(waiting_text(log) == lines_numbered(23, 52));
}

TEST_CASE_FIXTURE(SmallSpool,
                  "a cut at any offset keeps every whole record, and a torn one keeps its numbers") {
  for (std::size_t size = 0; size <= bytes.size(); ++size) {
    CAPTURE(size);
    replace_segment(bytes.substr(0, size));
    const SegmentLog log(borrow(*disk));
    const std::size_t whole = size / record_bytes;
    REQUIRE(waiting_text(log) == lines_numbered(0, 3 * whole));
    REQUIRE(log.extent().position.tail == 3 * (whole + (size % record_bytes >= RecordHeader::size ? 1 : 0)));
  }
}

TEST_CASE_FIXTURE(SmallSpool, "a damaged byte at any offset costs only its record") {
  for (std::size_t offset = 0; offset < bytes.size(); ++offset) {
    CAPTURE(offset);
    std::string damaged = bytes;
    damaged[offset] ^= 0x20;
    replace_segment(damaged);
    const LineNumber lost = offset / record_bytes * 3;
    REQUIRE(waiting_text(SegmentLog(borrow(*disk))) ==
            lines_numbered(0, lost) + lines_numbered(lost + 3, 12));
  }
}

TEST_CASE_FIXTURE(SmallSpool, "a lost position sends more, and loses nothing") {
  SegmentLog(borrow(*disk)).commit(7);
  overwrite(*disk, Position::file_name, "");
  const SegmentLog log(borrow(*disk));
  CHECK(log.position_was_lost());
  CHECK(waiting_text(log) == lines_numbered(0, 12));
}

TEST_CASE_FIXTURE(SmallSpool, "appending resumes at the position when that is past the tail") {
  overwrite(*disk, Position::file_name, encode_position({40, 40}));
  SegmentLog log(borrow(*disk));
  append(log, 2);
  CHECK(waiting_text(log) == lines_numbered(40, 42));
}

TEST_CASE_FIXTURE(SmallSpool, "an unknown version stops the start, and nothing is touched") {
  overwrite(*disk, "00000000000000000012.v3.log", "from the future");
  CHECK_THROWS_AS(SegmentLog(borrow(*disk)), std::runtime_error);
  CHECK(disk->list().size() == 3);
}

TEST_CASE("delivered segments are reused, and what they held before never comes back") {
  const auto disk = memory_storage();
  SegmentLog log(borrow(*disk));
  for (int round = 0; round < 50; ++round) {
    append(log, 20, 200);
    log.commit(log.extent().position.tail);
  }
  CHECK(disk->list().size() <= 3);
  append(log, 1, 200);
  CHECK(read_whole(*disk, segment_name(1000)).size() > 200);
  CHECK(waiting_text(SegmentLog(borrow(*disk))) == lines_numbered(1000, 1001));
}

TEST_CASE("a spool at rest frees all that is delivered") {
  const auto disk = memory_storage();
  SegmentLog log(borrow(*disk));
  for (int record = 0; record < 30; ++record) append(log, 20, 200);
  log.commit(600);
  log.trim(0);
  CHECK(disk->list().size() == 1);
  CHECK(log.extent().bytes == 0);
}

TEST_CASE(
    "a segment that is delivered before a sync never reaches the disk, and an idle spool writes nothing") {
  FrailStorage disk;
  SegmentLog log(borrow(disk));
  for (int record = 0; record < 2; ++record) append(log, 20, 200);
  log.commit(40);
  log.sync();
  CHECK(read_whole(*disk.after_power_cut(nullptr), segment_name(0)).empty());

  int changes = 0;
  disk.before_change = [&] { ++changes; };
  log.sync();
  CHECK(changes == 0);
}

TEST_CASE("a log that only drains keeps no spare files") {
  const auto disk = memory_storage();
  {
    SegmentLog log(borrow(*disk));
    for (int record = 0; record < 10; ++record) append(log, 20, 200);
  }
  SegmentLog(borrow(*disk)).commit(180);
  CHECK(disk->list().size() == 2);
}

TEST_CASE("lines that come after the files were removed or replaced are read, also by an open cursor") {
  for (const bool replaced : {false, true}) {
    CAPTURE(replaced);
    const auto disk = memory_storage();
    SegmentLog log(borrow(*disk));
    for (int record = 0; record < 3; ++record) append(log, 20, 200);
    log.commit(60);  // Leaves spares.
    append(log, 2, 200);
    LogCursor cursor = cursor_of(log);
    REQUIRE(cursor.seek(60) != nullptr);

    for (const auto& [name, bytes] : disk->list()) {
      replaced ? overwrite(*disk, name, "?") : disk->remove(name);
    }
    append(log, 2, 200);
    REQUIRE(cursor.seek(62) != nullptr);
    CHECK(cursor.seek(62)->lines == lines_numbered(62, 64));
    for (int record = 0; record < 3; ++record) append(log, 20, 200);
    log.close();
    CHECK(waiting_text(SegmentLog(borrow(*disk))) == lines_numbered(62, 124));
  }
}

TEST_CASE("a log and a released cursor hold no descriptor, and running out of them loses nothing") {
  const auto disk = memory_storage();
  auto owned = std::make_unique<BorrowedStorage>(*disk);
  BorrowedStorage& descriptors = *owned;
  SegmentLog log(std::move(owned));
  LogCursor cursor = cursor_of(log);
  append(log, 3);
  append(log, 3);
  log.sync();
  REQUIRE(cursor.seek(0) != nullptr);
  cursor.release();
  CHECK(descriptors.open_files == 0);

  descriptors.max_open_files = 0;
  CHECK_THROWS_AS(append(log, 3), std::system_error);
  log.roll_back();
  CHECK_THROWS_AS(cursor.seek(3), std::system_error);
  log.commit(3);
  CHECK_THROWS_AS(log.sync(), std::system_error);

  descriptors.max_open_files = 1;
  append(log, 3);
  log.sync();
  CHECK(cursor.seek(3)->lines == lines_numbered(3, 6));
  CHECK(waiting_text(SegmentLog(borrow(*disk))) == lines_numbered(3, 9));
}

TEST_CASE("dropping the oldest takes whole segments until the rest fits") {
  SegmentLog log(memory_storage());
  for (int record = 0; record < 5; ++record) append(log, 20, 200);
  log.drop_oldest(2 * (RecordHeader::size + 20 * line_bytes));
  CHECK(log.extent().dropped_before == 60);
  CHECK(waiting_text(log) == lines_numbered(60, 100));
}

}  // namespace
}  // namespace spillway::test
