#include "spool/segment_log.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace spillway {
namespace {

constexpr std::size_t max_spares = 8;

// For clearing up, where a failure costs only space and the next start tries again.
template <class Step>
void try_to(Step step) noexcept {
  try {
    step();
  } catch (const std::exception& error) {
    spdlog::debug("{}", error.what());
  }
}

}  // namespace

SegmentLog::SegmentLog(std::unique_ptr<Storage> storage) : storage_(std::move(storage)) {
  Recovered recovered = recover(*storage_);
  position_was_lost_ = recovered.position_was_lost;
  extent_.position = recovered.position;
  segments_ = std::move(recovered.segments);
  for (const Segment& segment : segments_) {
    extent_.bytes += segment.bytes;
    unsynced_segments_.insert(segment.first);  // The last run may have been killed before it synced.
  }
  // Claims the position's block while there is room. A full disk must not stop the start.
  try_to([&] { store_position(); });
  for (const std::string& name : recovered.spent_files) storage_->remove(name);
}

SegmentLog::Extent SegmentLog::extent() const {
  const std::scoped_lock lock(mutex_);
  return extent_;
}

void SegmentLog::write(RecordBuffer& records, WallTime arrival, std::uint64_t segment_bytes) {
  LineNumber tail = 0;
  if (unpublished_.empty()) {
    const std::scoped_lock lock(mutex_);
    appending_ = true;
    tail = extent_.position.tail;
    if (newest_is_open_) unpublished_.push_back(segments_.back());
  }
  for (std::size_t done = 0; done < records.records();) {
    if (unpublished_.empty() || unpublished_.back().bytes >= segment_bytes) {
      start_segment(unpublished_.empty() ? tail : unpublished_.back().end);
    }
    Segment& segment = unpublished_.back();
    const auto sealed =
        records.seal(done, {segment.first, segment.end, segment_bytes - segment.bytes}, arrival);
    newest_file_->write(segment.bytes, sealed.bytes);
    segment.bytes += sealed.bytes.size();
    segment.end += sealed.lines;
    done += sealed.records;
  }
}

void SegmentLog::start_segment(LineNumber first) {
  unpublished_.push_back({first, first, 0});
  std::optional<LineNumber> spare;
  if (const std::scoped_lock lock(mutex_); !spares_.empty()) {
    spare = spares_.front();
    spares_.pop_front();
  }
  if (spare) storage_->rename(segment_name(*spare), segment_name(first));
  newest_file_ = storage_->open(segment_name(first), Storage::Access::write);
}

void SegmentLog::publish() {
  const std::scoped_lock lock(mutex_);
  for (const Segment& segment : unpublished_) {
    if (segments_.empty() || segments_.back().first != segment.first) {
      segments_.emplace_back();
      unsynced_names_ = newest_is_open_ = true;
    }
    extent_.bytes += segment.bytes - segments_.back().bytes;
    extent_.position.tail = segment.end;
    segments_.back() = segment;
    unsynced_segments_.insert(segment.first);
  }
  unpublished_.clear();
  appending_ = false;
}

void SegmentLog::roll_back() noexcept {
  const std::scoped_lock lock(mutex_);
  bool restored = false;
  try_to([&] {
    for (; !unpublished_.empty(); unpublished_.pop_back()) {
      const std::string name = segment_name(unpublished_.back().first);
      if (unpublished_.back().first >= extent_.position.tail) {
        storage_->remove(name);
      } else {
        newest_file_ = storage_->open(name, Storage::Access::write);
        newest_file_->truncate(segments_.back().bytes);
      }
    }
    restored = true;
  });
  newest_is_open_ = newest_is_open_ && restored;
  if (!newest_is_open_) newest_file_.reset();
  unpublished_.clear();
  appending_ = false;
}

void SegmentLog::drop_oldest(std::uint64_t max_bytes) {
  {
    const std::scoped_lock lock(mutex_);
    if (extent_.bytes <= max_bytes) return;
    std::uint64_t left = extent_.bytes;
    const auto closed_end = segments_.end() - (newest_is_open_ ? 1 : 0);
    for (auto oldest = segments_.begin(); left > max_bytes && oldest != closed_end; ++oldest) {
      left -= oldest->bytes;
      extent_.dropped_before = oldest->end;
    }
    extent_.position.committed = std::max(extent_.position.committed, extent_.dropped_before);
    retire_committed();
    try_to([&] { store_position(); });
  }
  remove_spares(0);  // The reader may have one of them open, so none may be written over.
}

std::optional<Segment> SegmentLog::segment_from(LineNumber line) const {
  const std::scoped_lock lock(mutex_);
  return spillway::segment_from(segments_, line);
}

void SegmentLog::commit(LineNumber line) {
  bool stored = false;
  {
    const std::scoped_lock lock(mutex_);
    if (line <= extent_.position.committed) return;
    extent_.position.committed = line;
    retire_committed();
    try_to([&] {
      store_position();
      stored = true;
    });
  }
  remove_spares(stored ? max_spares : 0);  // On a full disk, this makes room for the next attempt.
}

void SegmentLog::retire_committed() {
  const std::size_t keep = newest_is_open_ ? 1 : 0;
  while (segments_.size() > keep && segments_.front().end <= extent_.position.committed) {
    extent_.bytes -= segments_.front().bytes;
    unsynced_segments_.erase(segments_.front().first);
    spares_.push_back(segments_.front().first);
    segments_.pop_front();
  }
}

void SegmentLog::store_position() {
  unsynced_position_ = true;
  if (!position_file_) position_file_ = storage_->open(Position::file_name, Storage::Access::write);
  position_file_->write(0, encode_position(extent_.position));
}

void SegmentLog::remove_spares(std::size_t keep) {
  std::unique_lock lock(mutex_);
  while (spares_.size() > keep) {
    const std::string name = segment_name(spares_.front());
    spares_.pop_front();
    lock.unlock();
    try_to([&] { storage_->remove(name); });
    lock.lock();
  }
}

void SegmentLog::sync() {
  std::unique_lock lock(mutex_);
  std::set<LineNumber> segments = std::exchange(unsynced_segments_, {});
  const bool names = std::exchange(unsynced_names_, false);
  const bool all_committed = extent_.position.committed == extent_.position.tail;
  lock.unlock();
  try {
    for (const LineNumber first : segments) {
      const auto file = all_committed ? nullptr : storage_->open(segment_name(first), Storage::Access::read);
      if (file) file->sync();
    }
    if (names) storage_->sync();

    // Last, because it is what vouches for the segments that were passed over.
    lock.lock();
    const auto position = std::exchange(unsynced_position_, false) ? position_file_ : nullptr;
    lock.unlock();
    if (position) position->sync();
  } catch (const std::system_error&) {
    lock.lock();
    unsynced_segments_.merge(segments);
    unsynced_names_ = unsynced_position_ = true;
    throw;
  }
}

void SegmentLog::trim(std::uint64_t keep_bytes) {
  if (const std::scoped_lock lock(mutex_); !appending_ && extent_.bytes >= keep_bytes) {
    newest_is_open_ = false;
    newest_file_.reset();
    retire_committed();
  }
  remove_spares(0);
}

void SegmentLog::close() {
  {
    const std::scoped_lock lock(mutex_);
    if (newest_is_open_) newest_file_->truncate(segments_.back().bytes);
    store_position();
  }
  sync();
  trim(0);
}

}  // namespace spillway
