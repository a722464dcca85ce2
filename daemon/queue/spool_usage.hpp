#pragma once

#include "queue/account.hpp"
#include "spool/storage.hpp"

namespace spillway {

// Where a pending line lies in the log, and when it came.
struct LineMark {
  LineNumber line = 0;
  WallTime arrival;
  std::uint64_t bytes_before = 0;  // The part of the log's size that is no longer needed.
};

// Finding a line takes a read of the disk, so the places of the two lines that can be the head are kept.
struct HeadMarks {
  LineMark oldest;      // The head, when it was last looked at.
  LineMark after_drop;  // The first line that drop_oldest has spared.

  const LineMark& of(LineNumber head) const {
    return after_drop.line > oldest.line && head >= after_drop.line ? after_drop : oldest;
  }
};

// How many bytes a spool takes, and how many it may. It has no clock, lock or I/O.
class SpoolUsage {
 public:
  void set_max_bytes(std::uint64_t bytes);
  // The log has this size while the disk has that much space.
  void measured(std::uint64_t log_bytes, Storage::Space disk);
  // The log has grown by an append. That takes from the disk what it adds here, so the capacity stays.
  void grew_to(std::uint64_t log_bytes) { log_bytes_ = log_bytes; }

  std::uint64_t log_bytes() const { return log_bytes_; }
  // How large the spool may grow: to its max_bytes, but not into the last part of the disk, which is kept for
  // the databases that keep up and for dead letters. Each spool may have a little even there.
  std::uint64_t capacity() const { return capacity_; }
  std::uint64_t pending_bytes(const Account& account, const HeadMarks& marks) const;
  // It is 0 or less once the spool is full.
  std::int64_t room(const Account& account, const HeadMarks& marks) const;

 private:
  void update_capacity();

  std::uint64_t max_bytes_ = 0;
  std::uint64_t log_bytes_ = 0;
  Storage::Space disk_;
  std::uint64_t capacity_ = 0;
};

}  // namespace spillway
