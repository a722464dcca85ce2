// A spool that is damaged in any way, and then opened.

#include "fuzz/input.hpp"
#include "spool/logs.hpp"

namespace spillway::test {
namespace {

constexpr std::uint64_t small_segment = 200;

void fill(Storage& disk, Input& input) {
  SegmentLog log(borrow(disk));
  for (std::size_t records = input.byte() % 24; records > 0; --records) {
    const std::size_t choice = input.byte();
    append(log, 1 + choice % 8, small_segment);
    if (choice >= 224) log.commit(log.extent().position.tail - choice % 8);
  }
  if (input.byte() % 2 == 0) log.close();
}

void damage(Storage& disk, Input& input) {
  const std::vector<Storage::Entry> files = disk.list();
  if (files.empty()) return;
  const auto& [name, bytes] = files[input.byte() % files.size()];
  const auto file = disk.open(name, Storage::Access::write);
  const std::uint64_t offset = input.byte() * 2 % (bytes + 1);
  switch (input.byte() % 4) {
    case 0:
      return file->truncate(offset);
    case 1:
      return disk.remove(name);
    case 2:  // Misplaced bytes are the ones that come with good checksums.
      return file->write(offset, read_whole(disk, files[input.byte() % files.size()].name));
    default:
      return file->write(offset, input.take(input.byte() % 40));
  }
}

void fuzz(Input input) {
  const auto disk = memory_storage();
  fill(*disk, input);
  for (int round = 0; round < 8 && !input.rest().empty(); ++round) damage(*disk, input);

  SegmentLog log(borrow(*disk));
  const Position position = log.extent().position;
  require(position.committed <= position.tail, "the backlog is not negative");
  // A fuzzer can forge a checksum, and with it any position.
  if (position.tail > 10'000) return;
  for (const auto& [number, text] : waiting_lines(log)) {
    require(text == line_numbered(number), "a line is whole and has its own number");
  }
  append(log, 1, small_segment);
  require(waiting_lines(SegmentLog(borrow(*disk))).contains(position.tail), "a new line survives a restart");
}

}  // namespace
}  // namespace spillway::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  spillway::test::fuzz({data, size});
  return 0;
}
