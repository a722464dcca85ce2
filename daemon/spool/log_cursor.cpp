#include "spool/log_cursor.hpp"

namespace spillway {

const Record* LogCursor::seek(LineNumber line) {
  if (const Record* record = line >= place_.line ? at_place(line) : nullptr) return record;
  record_.reset();
  block_.reset();
  if (line < place_.line) {
    place_ = line >= write_start_.line ? write_start_ : Place{};
    reader_.reset();
  }
  try {
    for (; enter_segment(line); line = segment_.end) {
      if (const Record* record = find_in_segment(line)) return record;
    }
  } catch (const std::system_error&) {
    reader_.reset();  // So that a file which the operator has mended or removed is seen afresh.
    throw;
  }
  reader_.reset();  // An open file would keep its disk space after it is deleted.
  return nullptr;
}

void LogCursor::release() {
  record_.reset();
  block_.reset();
  reader_.reset();
}

bool LogCursor::enter_segment(LineNumber line) {
  if (reader_ && line < segment_.end) return true;
  const auto segment = index_(line);
  if (!segment) return false;
  // Also when the segment has only grown: its file may have been replaced, and the new lines are in that one.
  reader_.emplace(storage_, *segment);
  if (segment->first != place_.segment || reader_->is_packed() != place_.packed) {
    place_ = {segment->first, segment->first, 0, reader_->is_packed()};
  }
  segment_ = *segment;
  return true;
}

const Record* LogCursor::find_in_segment(LineNumber line) {
  while (const auto found = reader_->find(place_.offset)) {
    const RecordHeader& header = found->header;
    // Such a record is from an append that was rolled back. A block only shows that the segment has grown.
    if (header.end() > segment_.end && !header.is_block) return nullptr;
    if (const auto bytes = header.end() > line ? reader_->bytes_of(*found) : std::nullopt) {
      const Record stored{header, *bytes, segment_.first, found->offset};
      if (header.is_block) {
        block_ = BlockReader::unpack(stored);
      } else {
        record_ = stored;
      }
      if (const Record* record = at_place(line)) return record;
    }
    place_.line = std::max(place_.line, header.end());
    place_.offset = found->end_offset();
  }
  return nullptr;
}

// Null unless what has been read at the place reaches this line.
const Record* LogCursor::at_place(LineNumber line) {
  const Record* record = nullptr;
  if (record_ && line < record_->header.end()) record = &*record_;
  if (block_ && line < block_->end()) record = &block_->seek(line);
  if (record != nullptr && !record->header.continues) write_start_ = place_;
  return record;
}

}  // namespace spillway
