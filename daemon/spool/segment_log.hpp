#pragma once

#include <deque>
#include <mutex>
#include <set>

#include "spool/record_buffer.hpp"
#include "spool/recovery.hpp"

namespace spillway {

// The spool's files: an append-only log of numbered lines, and the position up to which it is dealt with.
// One thread appends, one reads and commits, and one syncs. Disk failures are thrown as std::system_error.
class SegmentLog {
 public:
  explicit SegmentLog(std::unique_ptr<Storage> storage);

  struct Extent {
    Position position;
    LineNumber dropped_before = 0;
    std::uint64_t bytes = 0;  // Of the segments that are not yet wholly committed.
  };
  Extent extent() const;
  bool position_was_lost() const { return position_was_lost_; }

  // Appending. What is written counts only from publish() on; after a failure, call roll_back().
  void write(RecordBuffer& records, WallTime arrival, std::uint64_t segment_bytes);
  void publish();
  void roll_back() noexcept;
  // Gives up whole segments, oldest first, until the rest fits. The one that is being filled stays.
  void drop_oldest(std::uint64_t max_bytes);

  // Reading.
  Storage& storage() const { return *storage_; }
  std::optional<Segment> segment_from(LineNumber line) const;
  void commit(LineNumber line);

  // After this, a power cut loses no published line that is not yet committed.
  void sync();
  // Deletes the files that are kept for reuse. Unless the log is smaller than `keep_bytes`, also closes the
  // newest segment, so that it too goes once it is committed.
  void trim(std::uint64_t keep_bytes);
  // Cuts the newest segment to what it holds, records the tail, and syncs.
  void close();

 private:
  void start_segment(LineNumber first);
  void retire_committed();
  void store_position();
  void remove_spares(std::size_t keep);

  const std::unique_ptr<Storage> storage_;
  bool position_was_lost_ = false;

  // The appending thread's own, while appending_ is set.
  std::vector<Segment> unpublished_;  // The first may be the newest segment, grown.
  std::unique_ptr<File> newest_file_;

  mutable std::mutex mutex_;
  bool appending_ = false;
  bool newest_is_open_ = false;
  std::deque<Segment> segments_;
  Extent extent_;
  // Writing over a file's cached pages is much cheaper than making new ones. Spares keep their names until
  // they are used, oldest first, so the files on disk are always an unbroken run of the log.
  std::deque<LineNumber> spares_;
  std::shared_ptr<File> position_file_;
  std::set<LineNumber> unsynced_segments_;
  bool unsynced_names_ = true;
  bool unsynced_position_ = false;
};

}  // namespace spillway
