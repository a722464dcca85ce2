#include <doctest/doctest.h>

#include <thread>

#include "spool/frail_storage.hpp"
#include "spool/logs.hpp"

namespace spillway::test {
namespace {

// All that a reader can learn of each record.
std::vector<std::string> records_of(const SegmentLog& log) {
  std::vector<std::string> records;
  LogCursor cursor = cursor_of(log);
  for (const Record* record = cursor.seek(0); record != nullptr; record = cursor.seek(record->header.end())) {
    const RecordHeader& header = record->header;
    records.push_back(fmt::format("{} {} {} {} {} {}", header.first, header.lines, header.bytes,
                                  header.flags(), unix_ns(header.arrival), record->lines));
  }
  return records;
}

TEST_CASE("property: packing keeps each record's lines, time and flags, also over a restart") {
  std::mt19937 random(1);
  const auto disk = memory_storage();
  SegmentLog log(borrow(*disk));
  for (int write = 0; write < 2000; ++write) {
    RecordBuffer records;
    records.set_record_bytes(100);
    if (random() % 2 == 0) records.begin_write();
    for (auto lines = 1 + random() % 12; lines > 0; --lines) {
      records.add_line(fmt::format("m s=\"two\nlines\",v={}i 1\n", random()));
    }
    log.write(records, WallTime(Millis(1'800'000'000'000 + random() % 5000)),
              200_KiB);  // The clock steps back too.
    log.publish();
  }
  const auto plain = records_of(log);
  const std::uint64_t plain_bytes = log.extent().bytes;
  pack_all(log);
  CHECK(log.extent().bytes < plain_bytes / 3);
  CHECK(records_of(log) == plain);

  const SegmentLog restarted(borrow(*disk));
  CHECK(restarted.extent().bytes == log.extent().bytes);
  CHECK(records_of(restarted) == plain);
}

TEST_CASE("a cursor goes on, and back, when its segment is packed under it") {
  for (const bool released : {false, true}) {
    SegmentLog log(memory_storage());
    for (int record = 0; record < 300; ++record) append(log, 10);
    LogCursor cursor = cursor_of(log);
    REQUIRE(cursor.seek(1500) != nullptr);
    if (released) cursor.release();
    REQUIRE(log.pack_one(0));
    for (const LineNumber line : {1510, 2990, 0, 20, 10}) {
      CHECK(cursor.seek(line)->lines == lines_numbered(line, line + 10));
    }
  }
}

TEST_CASE("a reader that looked a segment up before it grew and was packed still finds its lines") {
  const auto disk = memory_storage();
  SegmentLog log(borrow(*disk));
  append(log, 1);
  const Recovered before = recover(*disk);
  append(log, 4000);
  REQUIRE(log.pack_one(0));
  LogCursor cursor(*disk, [&](LineNumber line) { return segment_from(before.segments, line); });
  REQUIRE(cursor.seek(0) != nullptr);
  CHECK(cursor.seek(0)->lines == line_numbered(0));
}

TEST_CASE("only segments with lines from the given one on are packed, and a small newest one is left open") {
  SegmentLog log(memory_storage());
  for (int record = 0; record < 4; ++record) append(log, 20, 200);
  CHECK(log.pack_one(40));
  CHECK_FALSE(log.can_pack(40));
  CHECK(log.segment_from(40)->packed);
  CHECK_FALSE(log.segment_from(39)->packed);
  CHECK_FALSE(log.segment_from(60)->packed);
}

TEST_CASE("a damaged byte in a packed segment costs only its block") {
  const auto disk = memory_storage();
  SegmentLog log(borrow(*disk));
  for (int record = 0; record < 9; ++record) append(log, 1000);
  pack_all(log);
  const std::string name = log.segment_from(0)->file_name();
  const std::string bytes = read_whole(*disk, name);
  const std::size_t intact = records_of(log).size();
  for (std::size_t offset = 0; offset < bytes.size(); offset += offset < 40 ? 1 : 97) {
    CAPTURE(offset);
    std::string damaged = bytes;
    damaged[offset] ^= 0x20;
    overwrite(*disk, name, damaged);
    const std::size_t lost = intact - records_of(log).size();
    REQUIRE(lost > 0);
    REQUIRE(lost * 1000 * line_bytes <= 64_KiB);
  }
}

TEST_CASE("a segment that is delivered while it is packed leaves no file") {
  FrailStorage disk;
  SegmentLog log(borrow(disk));
  for (int record = 0; record < 2; ++record) append(log, 20, 200);
  disk.before_change = [&, first = true]() mutable {
    if (std::exchange(first, false)) log.commit(20);
  };
  CHECK(log.pack_one(0));
  log.trim(1_MiB);
  CHECK(disk.list().size() == 2);
  CHECK(log.extent().bytes == RecordHeader::size + 20 * line_bytes);
}

TEST_CASE("appending, packing, syncing and delivering at once lose no line") {
  constexpr LineNumber total = 20'000;
  SegmentLog log(memory_storage());
  const std::jthread appending([&] {
    while (log.extent().position.tail < total) append(log, 10, 1000);
  });
  const std::jthread packing([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) log.pack_one(0) ? log.sync() : std::this_thread::yield();
  });
  LogCursor cursor = cursor_of(log);
  for (BatchText batch; batch.end < total; cursor.release()) {
    const LineNumber from = batch.end;
    read_batch(cursor, from, log.extent().position.tail, {.max_lines = 25, .max_bytes = 1_MiB}, batch);
    REQUIRE(batch.text.view() == lines_numbered(from, batch.end));
    log.commit(batch.end);
  }
}

}  // namespace
}  // namespace spillway::test
