#pragma once

#include "base/byte_buffer.hpp"
#include "spool/format.hpp"
#include "spool/storage.hpp"

namespace spillway {

// Finds the records in one segment's file, stepping over whatever is not one.
class SegmentReader {
 public:
  struct Found {
    RecordHeader header;
    std::uint64_t offset = 0;

    std::uint64_t end_offset() const { return offset + RecordHeader::size + header.bytes; }
  };

  // Bytes from `size` on are never read, because they may yet change.
  SegmentReader(Storage& storage, LineNumber segment, std::uint64_t size);

  // The first valid header at or after `offset`.
  std::optional<Found> find(std::uint64_t offset);

  // Nothing if they are torn or damaged. Valid until the next call.
  std::optional<std::string_view> lines_of(const Found& record);

 private:
  // All that is buffered from `offset` on: at least `count` bytes, unless the file ends.
  std::string_view read(std::uint64_t offset, std::uint64_t count);

  std::unique_ptr<File> file_;
  LineNumber segment_;
  std::uint64_t size_;
  ByteBuffer window_;
  std::uint64_t window_offset_ = 0;
};

}  // namespace spillway
