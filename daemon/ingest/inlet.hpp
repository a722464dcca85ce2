#pragma once

#include "database/database.hpp"
#include "net/loop.hpp"

namespace spillway {

// The loop's side of one database. Lines gather here, so that one write to the spool serves many reads.
class Inlet {
 public:
  // `room_was_made` is called on the loop.
  Inlet(Loop& loop, Database& database, std::function<void()> room_was_made);

  Database& database() { return database_; }
  RecordBuffer& staged() { return staged_; }

  // Moves the staged lines to the spool. If the disk refuses them, they stay, and the inlet is full.
  void deposit();
  // The same, if they are many or would fill the queue.
  void deposit_if_due();

  bool is_full() const { return retry_.is_set() || database_.queue().is_full(); }
  // Full by so much that senders who have yet to show where their lines go must wait too.
  bool is_overfull() const;
  // Roughly how much input would fill it.
  std::size_t room() const;

  // At the very end. False if staged lines are lost.
  bool close();

 private:
  bool try_deposit();

  Database& database_;
  std::function<void()> room_was_made_;
  RecordBuffer staged_;
  Timer retry_;
  Timer shrink_;
};

}  // namespace spillway
