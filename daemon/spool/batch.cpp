#include "spool/batch.hpp"

#include "protocol/clean_lines.hpp"

namespace spillway {
namespace {

// Adds the record's lines from the batch's end up to `to`. False if the byte limit stopped it.
bool add_lines(const Record& record, LineNumber to, const BatchLimits& limits, BatchText& batch) {
  std::string_view lines = record.lines;
  for (LineNumber line = record.header.first; line < batch.end; ++line) take_line(lines);

  if (to == record.header.end() && batch.text.size() + lines.size() <= limits.max_bytes) {
    batch.text.append(lines);
    batch.end = to;
    return true;
  }
  for (; batch.end < to; ++batch.end) {
    const std::string_view line = take_line(lines);
    if (batch.text.size() + line.size() > limits.max_bytes && batch.lines() >= limits.min_lines) return false;
    batch.text.append(line);
  }
  return true;
}

}  // namespace

void read_batch(LogCursor& cursor, LineNumber from, LineNumber to, const BatchLimits& limits,
                BatchText& batch) {
  const Record* record = cursor.seek(from);
  batch.first = batch.end = record != nullptr ? std::clamp(record->header.first, from, to) : to;
  batch.text.clear();

  const LineNumber line_bound = std::min(to, batch.first + limits.max_lines);
  LineNumber write_start = batch.first;
  std::size_t bytes_before_write = 0;
  for (; batch.end < to; record = cursor.seek(batch.end)) {
    if (record == nullptr || record->header.first > batch.end) return;
    const RecordHeader& header = record->header;
    if (!header.continues) {
      if (batch.end >= line_bound) return;
      write_start = batch.end;
      bytes_before_write = batch.text.size();
    }
    if (add_lines(*record, std::min(header.end(), header.one_write ? to : line_bound), limits, batch)) {
      continue;
    }

    // A write that does not fit here may fit in a batch of its own.
    if (header.one_write && write_start - batch.first >= limits.min_lines) {
      batch.end = write_start;
      batch.text.truncate(bytes_before_write);
    }
    return;
  }
}

}  // namespace spillway
