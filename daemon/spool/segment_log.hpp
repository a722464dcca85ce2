#pragma once

#include <deque>
#include <mutex>
#include <set>

#include "spool/record_buffer.hpp"
#include "spool/recovery.hpp"
#include "spool/spares.hpp"

namespace spillway {

// The spool's files: an append-only log of numbered lines, and the position up to which it is dealt with.
// One thread at a time appends, one syncs, and any may read or commit. Disk failures are thrown as
// std::system_error.
//
// A file is opened by its name for each use. So a log at rest holds no descriptor, and it goes on when its
// files are removed under it.
class SegmentLog {
 public:
  explicit SegmentLog(std::unique_ptr<Storage> storage);

  struct Extent {
    Position position;
    LineNumber dropped_before = 0;
    std::uint64_t bytes = 0;  // Of the segments that are not yet wholly committed.
  };
  Extent extent() const;  // Never waits for the disk.
  bool position_was_lost() const { return position_was_lost_; }

  // Appending. What is written counts only from publish() on; after a failure, call roll_back().
  void write(RecordBuffer& records, WallTime arrival, std::uint64_t segment_bytes);
  void publish();
  void roll_back() noexcept;
  // Gives up whole segments, oldest first, until the rest fits. The one that is being filled stays.
  // So does any that has lines from `end` on.
  void drop_oldest(std::uint64_t max_bytes, LineNumber end = UINT64_MAX);
  // The most that this can free. Never waits for the disk.
  std::uint64_t droppable_bytes(LineNumber end) const;

  // Reading.
  Storage& storage() const { return *storage_; }
  std::optional<Segment> segment_from(LineNumber line) const;
  void commit(LineNumber line);

  // Packing. It takes one plain segment that has lines from `from` on, and stores it compressed. False if
  // there is none. Appends and reads go on meanwhile. Once input has paused, less is left plain.
  enum class Input { flowing, paused };
  bool pack_one(LineNumber from, Input input = Input::paused);
  bool can_pack(LineNumber from, Input input = Input::paused) const;

  // After this, a power cut loses no published line that is not yet committed.
  void sync();
  // Deletes the files that are kept for reuse. Unless the log takes less than `keep_bytes`, also closes the
  // newest segment, so that it too goes once it is committed.
  void trim(std::uint64_t keep_bytes);
  // Cuts the newest segment to what it holds, records the tail, and syncs. Nothing is packed afterwards.
  void close();

 private:
  void continue_newest();
  void start_segment(LineNumber first);
  void end_append(bool newest_is_usable);
  bool commit_and_retire(LineNumber line);
  void store_position();
  void remove_spares(std::size_t keep);
  const Segment* next_to_pack(LineNumber from, Input input) const;
  bool claim_unsynced_position();
  void sync_file(const std::string& name);

  const std::unique_ptr<Storage> storage_;
  bool position_was_lost_ = false;

  // The appending thread's own, from its first write() to publish() or roll_back().
  struct Append {
    Segment newest;                 // As it was before.
    std::vector<Segment> segments;  // The first may be the newest segment, grown.
    std::unique_ptr<File> file;     // Of the last of them.
  };
  Append append_;

  std::mutex packing_mutex_;  // Held while a segment is packed. It is taken first.
  bool closed_ = false;

  // Held while the position is changed and written, so that no file goes before the position has passed it.
  // It is taken before mutex_.
  std::mutex position_mutex_;
  enum class PositionState { unwritten, written, synced };
  PositionState position_state_ = PositionState::unwritten;

  mutable std::mutex mutex_;  // Guards all below, and is never held over I/O.
  bool appending_ = false;
  bool newest_is_open_ = false;
  std::deque<Segment> segments_;
  Extent extent_;
  Spares spares_;
  std::set<LineNumber> unsynced_segments_;  // Plain ones. A packed one is synced as it is made.
  bool unsynced_names_ = true;
};

}  // namespace spillway
