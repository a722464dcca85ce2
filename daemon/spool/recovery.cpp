#include "spool/recovery.hpp"

#include <algorithm>

#include "spool/segment_reader.hpp"

namespace spillway {
namespace {

// A record whose header is whole counts even if its lines are torn: they are then reported, not forgotten.
Segment measure(Storage& storage, const Segment& file) {
  Segment segment{file.first, file.first, 0, file.packed};
  SegmentReader reader(storage, file);
  while (const auto record = reader.find(segment.bytes)) {
    segment.end = std::max(segment.end, record->header.end());
    segment.bytes = std::min(record->end_offset(), file.bytes);
  }
  return segment;
}

}  // namespace

std::optional<Segment> segment_from(const std::deque<Segment>& segments, LineNumber line) {
  const auto found = std::ranges::upper_bound(segments, line, {}, &Segment::end);
  return found == segments.end() ? std::nullopt : std::optional(*found);
}

Recovered recover(Storage& storage) {
  Recovered recovered;
  std::vector<Segment> segments;
  for (const auto& [name, bytes] : storage.list()) {
    require_known_version(name);
    if (name == packing_draft_name) recovered.spent_files.push_back(name);
    std::optional<Segment> segment = Segment::from_file_name(name);
    if (!segment) continue;
    segment->bytes = bytes;
    // A crash while packing may leave a segment in both forms. The plain one sorts first, so it ends up
    // empty.
    if (!segments.empty()) segments.back().end = segment->first;
    segments.push_back(*segment);
  }
  if (!segments.empty()) segments.back() = measure(storage, segments.back());

  const auto stored = decode_position(read_whole(storage, Position::file_name));
  recovered.position_was_lost = !stored && !segments.empty();
  auto& [committed, tail] = recovered.position;
  const LineNumber first_on_disk = segments.empty() ? 0 : segments.front().first;
  committed = stored ? stored->committed : first_on_disk;
  tail = std::max({committed, stored ? stored->tail : 0, segments.empty() ? 0 : segments.back().end});

  for (const Segment& segment : segments) {
    if (segment.end > std::max(segment.first, committed)) {
      recovered.segments.push_back(segment);
    } else {
      recovered.spent_files.push_back(segment.file_name());
    }
  }
  return recovered;
}

}  // namespace spillway
