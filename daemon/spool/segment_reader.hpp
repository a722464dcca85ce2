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

  // Bytes beyond the segment's size are never read, because they may yet change.
  SegmentReader(Storage& storage, const Segment& segment);

  // Also true if the segment was packed after the caller had looked it up.
  bool is_packed() const { return segment_.packed; }

  // The first valid header at or after `offset`.
  std::optional<Found> find(std::uint64_t offset);

  // What follows the header; nothing if that is torn or damaged. Valid until the next call.
  std::optional<std::string_view> bytes_of(const Found& record);

 private:
  // All that is buffered from `offset` on: at least `count` bytes, unless the file ends.
  std::string_view read(std::uint64_t offset, std::uint64_t count);

  std::unique_ptr<File> file_;
  Segment segment_;
  ByteBuffer window_;
  std::uint64_t window_offset_ = 0;
};

}  // namespace spillway
