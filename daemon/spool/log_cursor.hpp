#pragma once

#include <functional>

#include "spool/block.hpp"
#include "spool/recovery.hpp"
#include "spool/segment_reader.hpp"

namespace spillway {

// Reads a log's intact records by line number, whether their segment is plain or packed. Going forwards is
// cheap, and so is going back to the start of the last write.
class LogCursor {
 public:
  // Gives the segment that answers for a line, or else the next.
  using Index = std::function<std::optional<Segment>(LineNumber)>;

  LogCursor(Storage& storage, Index index) : storage_(storage), index_(std::move(index)) {}

  // The record that holds this line, or else the next; null at the end. Valid until the next call.
  const Record* seek(LineNumber line);
  // Gives up the open file and the buffer, but keeps the place, so that going on is cheap.
  void release();

 private:
  // No intact record before this offset holds `line` or a later one.
  struct Place {
    LineNumber line = 0;
    LineNumber segment = 0;
    std::uint64_t offset = 0;
    bool packed = false;  // The offset holds only for this form of the segment.
  };

  bool enter_segment(LineNumber line);
  const Record* find_in_segment(LineNumber line);
  const Record* at_place(LineNumber line);

  Storage& storage_;
  Index index_;
  Segment segment_;
  std::optional<SegmentReader> reader_;
  // What is stored at the place, if it has been read: one of the two.
  std::optional<Record> record_;
  std::optional<BlockReader> block_;
  Place place_;
  Place write_start_;
};

}  // namespace spillway
