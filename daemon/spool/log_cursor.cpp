#include "spool/log_cursor.hpp"

namespace spillway {

const Record* LogCursor::seek(LineNumber line) {
  if (record_ && line >= place_.line && line < record_->header.end()) return &*record_;
  record_.reset();
  if (line < place_.line) {
    place_ = line >= write_start_.line ? write_start_ : Place{};
    reader_.reset();
  }
  try {
    for (; enter_segment(line); line = segment_.end) {
      if (find_in_segment(line)) return &*record_;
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
  reader_.reset();
}

bool LogCursor::enter_segment(LineNumber line) {
  if (reader_ && line < segment_.end) return true;
  const auto segment = index_(line);
  if (!segment) return false;
  // Also when the segment has only grown: its file may have been replaced, and the new lines are in that one.
  reader_.emplace(storage_, segment->first, segment->bytes);
  if (segment->first != place_.segment) place_ = {segment->first, segment->first, 0};
  segment_ = *segment;
  return true;
}

bool LogCursor::find_in_segment(LineNumber line) {
  while (const auto found = reader_->find(place_.offset)) {
    const RecordHeader& header = found->header;
    if (header.end() > segment_.end) return false;  // From an append that was rolled back.
    if (const auto lines = header.end() > line ? reader_->lines_of(*found) : std::nullopt) {
      record_ = Record{header, *lines, segment_.first, found->offset};
      if (!header.continues) write_start_ = place_;
      return true;
    }
    place_.line = std::max(place_.line, header.end());
    place_.offset = found->end_offset();
  }
  return false;
}

}  // namespace spillway
