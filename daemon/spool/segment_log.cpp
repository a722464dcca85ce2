#include "spool/segment_log.hpp"

#include <algorithm>
#include <cassert>

namespace spillway {

SegmentLog::SegmentLog(std::unique_ptr<Storage> storage) : storage_(std::move(storage)) {
  Recovered recovered = recover(*storage_);
  position_was_lost_ = recovered.position_was_lost;
  extent_.position = recovered.position;
  segments_ = std::move(recovered.segments);
  for (const Segment& segment : segments_) {
    extent_.bytes += segment.bytes;
    // The last run may have been killed before it synced.
    if (!segment.packed) unsynced_segments_.insert(segment.first);
  }
  // Creates the position's file while the disk has room for it. If it has none, the start still goes on.
  try_to([&] { store_position(); });
  for (const std::string& name : recovered.spent_files) storage_->remove(name);
}

SegmentLog::Extent SegmentLog::extent() const {
  const std::scoped_lock lock(mutex_);
  return extent_;
}

void SegmentLog::write(RecordBuffer& records, WallTime arrival, std::uint64_t segment_bytes) {
  std::vector<Segment>& segments = append_.segments;
  if (segments.empty()) continue_newest();
  for (std::size_t done = 0; done < records.records();) {
    if (segments.empty() || segments.back().bytes >= segment_bytes) {
      start_segment(segments.empty() ? extent().position.tail : segments.back().end);
    }
    Segment& segment = segments.back();
    const auto sealed =
        records.seal(done, {segment.first, segment.end, segment_bytes - segment.bytes}, arrival);
    append_.file->write(segment.bytes, sealed.bytes);
    segment.bytes += sealed.bytes.size();
    segment.end += sealed.lines;
    done += sealed.records;
  }
}

// If its file is gone or cannot be written, the lines go to a new segment.
void SegmentLog::continue_newest() {
  {
    const std::scoped_lock lock(mutex_);
    appending_ = true;
    if (!newest_is_open_) return;
    append_.newest = segments_.back();
  }
  try_to([&] { append_.file = storage_->open(segment_name(append_.newest.first), Storage::Access::update); });
  if (append_.file) append_.segments.push_back(append_.newest);
}

void SegmentLog::start_segment(LineNumber first) {
  append_.segments.push_back({first, first, 0});
  append_.file.reset();
  std::unique_lock lock(mutex_);
  const std::optional<Segment> spare = spares_.take_for_reuse(Clock::now());
  lock.unlock();
  if (spare) try_to([&] { storage_->rename(segment_name(spare->first), segment_name(first)); });
  append_.file = storage_->open(segment_name(first), Storage::Access::write);
}

void SegmentLog::publish() {
  std::unique_lock lock(mutex_);
  for (const Segment& segment : append_.segments) {
    if (segments_.empty() || segments_.back().first != segment.first) {
      segments_.emplace_back();
      unsynced_names_ = newest_is_open_ = true;
    }
    assert(segment.end >= extent_.position.tail);
    extent_.bytes += segment.bytes - segments_.back().bytes;
    extent_.position.tail = segment.end;
    segments_.back() = segment;
    unsynced_segments_.insert(segment.first);
  }
  lock.unlock();
  end_append(true);
}

void SegmentLog::roll_back() noexcept {
  append_.file.reset();
  end_append(try_to([&] {
    const LineNumber tail = extent().position.tail;
    for (auto& segments = append_.segments; !segments.empty(); segments.pop_back()) {
      const std::string name = segment_name(segments.back().first);
      if (segments.back().first >= tail) {
        storage_->remove(name);
      } else if (const auto file = storage_->open(name, Storage::Access::update)) {
        file->truncate(append_.newest.bytes);
      }
    }
  }));
}

void SegmentLog::end_append(bool newest_is_usable) {
  append_.segments.clear();
  append_.file.reset();
  const std::scoped_lock lock(mutex_);
  newest_is_open_ = newest_is_open_ && newest_is_usable;
  appending_ = false;
}

std::uint64_t SegmentLog::droppable_bytes(LineNumber end) const {
  const std::scoped_lock lock(mutex_);
  std::uint64_t bytes = 0;
  const auto closed_end = segments_.end() - (newest_is_open_ ? 1 : 0);
  for (auto oldest = segments_.begin(); oldest != closed_end && oldest->end <= end; ++oldest) {
    bytes += oldest->bytes;
  }
  return bytes;
}

void SegmentLog::drop_oldest(std::uint64_t max_bytes, LineNumber end) {
  std::unique_lock lock(mutex_);
  if (extent_.bytes <= max_bytes) return;
  std::uint64_t left = extent_.bytes;
  const auto closed_end = segments_.end() - (newest_is_open_ ? 1 : 0);
  for (auto oldest = segments_.begin(); left > max_bytes && oldest != closed_end && oldest->end <= end;
       ++oldest) {
    left -= oldest->bytes;
    extent_.dropped_before = std::max(extent_.dropped_before, oldest->end);
  }
  const LineNumber first_kept = extent_.dropped_before;
  lock.unlock();
  commit_and_retire(first_kept);
  remove_spares(0);  // A reader may have one of them open, so none may be written over.
}

std::optional<Segment> SegmentLog::segment_from(LineNumber line) const {
  const std::scoped_lock lock(mutex_);
  return spillway::segment_from(segments_, line);
}

void SegmentLog::commit(LineNumber line) {
  if (line <= extent().position.committed) return;
  const bool stored = commit_and_retire(line);
  std::unique_lock lock(mutex_);
  // On a full disk, keeping none makes room for the next attempt.
  const std::size_t keep = stored ? spares_.worth_keeping(Clock::now()) : 0;
  lock.unlock();
  remove_spares(keep);
}

// False if the position could not be written. The next commit or sync tries again.
bool SegmentLog::commit_and_retire(LineNumber line) {
  const std::scoped_lock position_lock(position_mutex_);
  std::unique_lock lock(mutex_);
  if (line > extent_.position.committed) {
    extent_.position.committed = line;
    position_state_ = PositionState::unwritten;
  }
  lock.unlock();
  const bool stored = position_state_ != PositionState::unwritten || try_to([&] { store_position(); });

  lock.lock();
  const std::size_t keep = newest_is_open_ ? 1 : 0;
  while (segments_.size() > keep && segments_.front().end <= extent_.position.committed) {
    extent_.bytes -= segments_.front().bytes;
    unsynced_segments_.erase(segments_.front().first);
    spares_.add(segments_.front());
    segments_.pop_front();
  }
  return stored;
}

void SegmentLog::store_position() {
  storage_->open(Position::file_name, Storage::Access::write)->write(0, encode_position(extent().position));
  position_state_ = PositionState::written;
}

void SegmentLog::remove_spares(std::size_t keep) {
  std::unique_lock lock(mutex_);
  while (const std::optional<Segment> spare = spares_.take_beyond(keep)) {
    lock.unlock();
    try_to([&] { storage_->remove(spare->file_name()); });
    lock.lock();
  }
}

void SegmentLog::sync() {
  std::unique_lock lock(mutex_);
  std::set<LineNumber> segments = std::exchange(unsynced_segments_, {});
  const bool names = std::exchange(unsynced_names_, false);
  lock.unlock();
  try {
    for (const LineNumber first : segments) sync_file(segment_name(first));
    if (names) storage_->sync();
    // Last, because it is what vouches for the segments that were retired without a sync.
    if (claim_unsynced_position()) sync_file(Position::file_name);
  } catch (const std::system_error&) {
    const std::scoped_lock both(position_mutex_, mutex_);
    unsynced_segments_.merge(segments);
    unsynced_names_ = true;
    position_state_ = PositionState::unwritten;
    throw;
  }
}

bool SegmentLog::claim_unsynced_position() {
  const std::scoped_lock lock(position_mutex_);
  if (position_state_ == PositionState::unwritten) store_position();
  return std::exchange(position_state_, PositionState::synced) != PositionState::synced;
}

void SegmentLog::sync_file(const std::string& name) {
  if (const auto file = storage_->open(name, Storage::Access::read)) file->sync();
}

void SegmentLog::trim(std::uint64_t keep_bytes) {
  if (const std::scoped_lock lock(mutex_);
      !appending_ && std::max(extent_.bytes, spares_.reused_bytes()) >= keep_bytes) {
    newest_is_open_ = false;
  }
  commit_and_retire(0);
  remove_spares(0);
}

void SegmentLog::close() {
  const std::scoped_lock packing(packing_mutex_);
  closed_ = true;
  std::unique_lock lock(mutex_);
  const std::optional<Segment> newest = newest_is_open_ ? std::optional(segments_.back()) : std::nullopt;
  lock.unlock();
  if (newest) {
    const auto file = storage_->open(segment_name(newest->first), Storage::Access::update);
    if (file) file->truncate(newest->bytes);
  }
  {
    const std::scoped_lock position_lock(position_mutex_);
    store_position();
  }
  sync();
  trim(0);
}

}  // namespace spillway
