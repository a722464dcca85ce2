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
    if (choice % 32 >= 24) log.pack_one(0);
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

// Checksums keep damage from ever reaching the decoder of blocks, so it gets the input directly.
void unpack(std::string_view bytes, std::uint32_t lines) {
  auto block = BlockReader::unpack({.header = {.lines = lines, .is_block = true}, .lines = bytes});
  for (LineNumber line = 0; block && line < lines; ++line) {
    const RecordHeader& header = block->seek(line).header;
    require(header.first <= line && line < header.end(), "a block has a record for each of its lines");
  }
}

void unpack_damaged_block(Input input) {
  BlockWriter writer;
  for (LineNumber line = 0; line < 3; ++line) writer.add({{.first = line, .lines = 1}, line_numbered(line)});
  std::string frames(writer.seal(0).substr(RecordHeader::size));
  const std::size_t offset = input.byte() % frames.size();
  const std::string_view patch = input.take(input.byte() % 16);
  unpack(frames.replace(offset, patch.size(), patch), 3);
}

void fuzz(Input input) {
  unpack_damaged_block(input);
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
  const auto before_packing = waiting_lines(log);
  pack_all(log);
  require(waiting_lines(log) == before_packing, "packing keeps every line that could be read");
  append(log, 1, small_segment);
  require(waiting_lines(SegmentLog(borrow(*disk))).contains(position.tail), "a new line survives a restart");
}

}  // namespace
}  // namespace spillway::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  spillway::test::fuzz({data, size});
  return 0;
}
