// The part of SegmentLog that rewrites waiting segments as compressed ones.

#include <algorithm>

#include "spool/log_cursor.hpp"
#include "spool/segment_log.hpp"

namespace spillway {
namespace {

// The segment that is being filled is closed for packing once it is this large, and this share of the log. So
// little stays plain, and yet few files are so small that they waste much of their last disk block.
constexpr std::uint64_t min_bytes_while_flowing = 256_KiB;
constexpr std::uint64_t min_bytes_when_paused = 32_KiB;
constexpr std::uint64_t share_to_close = 32;

// Writes its file and makes that durable. What is damaged in the plain one stays a gap.
Segment write_packed(Storage& storage, const Segment& plain) {
  LogCursor cursor(storage,
                   [&](LineNumber line) { return line < plain.end ? std::optional(plain) : std::nullopt; });
  Draft draft(storage, packing_draft_name);
  BlockWriter block;
  for (const Record* record = cursor.seek(plain.first); record != nullptr;
       record = cursor.seek(record->header.end())) {
    if (!block.can_take(*record)) draft.append(block.seal(plain.first));
    block.add(*record);
  }
  if (!block.empty()) draft.append(block.seal(plain.first));

  const Segment packed{plain.first, plain.end, draft.size(), true};
  draft.publish_as(packed.file_name());
  try {
    storage.sync();
  } catch (const std::system_error&) {
    try_to([&] { storage.remove(packed.file_name()); });
    throw;
  }
  return packed;
}

}  // namespace

bool SegmentLog::can_pack(LineNumber from, Input input) const {
  const std::scoped_lock lock(mutex_);
  return next_to_pack(from, input) != nullptr;
}

bool SegmentLog::pack_one(LineNumber from, Input input) {
  const std::scoped_lock packing(packing_mutex_);
  std::unique_lock lock(mutex_);
  const Segment* const next = closed_ ? nullptr : next_to_pack(from, input);
  if (next == nullptr) return false;
  if (next == &segments_.back() && newest_is_open_) {
    if (appending_) return false;
    newest_is_open_ = false;
  }
  const Segment plain = *next;
  lock.unlock();

  const Segment packed = write_packed(*storage_, plain);

  lock.lock();
  const auto place = std::ranges::lower_bound(segments_, plain.first, {}, &Segment::first);
  const bool still_waits = place != segments_.end() && place->first == plain.first;
  if (still_waits) {
    *place = packed;
    extent_.bytes = extent_.bytes - plain.bytes + packed.bytes;
    unsynced_segments_.erase(plain.first);
  }
  lock.unlock();
  storage_->remove((still_waits ? plain : packed).file_name());
  return true;
}

// The newest closed segment comes first, since it has the longest wait ahead of it.
const Segment* SegmentLog::next_to_pack(LineNumber from, Input input) const {
  from = std::max(from, extent_.position.committed);
  for (auto segment = segments_.rbegin() + (newest_is_open_ ? 1 : 0);
       segment != segments_.rend() && segment->end > from; ++segment) {
    if (!segment->packed) return &*segment;
  }
  const std::uint64_t min_bytes = input == Input::flowing ? min_bytes_while_flowing : min_bytes_when_paused;
  const bool close_newest = newest_is_open_ && segments_.back().end > from &&
                            segments_.back().bytes >= std::max(min_bytes, extent_.bytes / share_to_close);
  return close_newest ? &segments_.back() : nullptr;
}

}  // namespace spillway
