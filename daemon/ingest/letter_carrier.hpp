#pragma once

#include "ingest/letter_pile.hpp"
#include "net/loop.hpp"

namespace spillway {

// Carries skipped lines from the ingest loop to the dead letters. A worker saves one batch while the next
// gathers. For the loop's thread.
class LetterCarrier {
 public:
  LetterCarrier(Loop& loop, Executor& workers, std::function<void()> room_was_made);

  // For senders that cannot be told of a line. It is not kept if the batch is full: rubbish must not slow
  // down good lines.
  void keep_invalid(const DatabaseLease& database, const BadLine& line);
  // For good lines. Their senders wait while is_backed_up(), and those who cannot wait lose them in the end.
  void keep(std::vector<LetterPile> piles);
  // The same, for a caller that waits until they are on disk.
  void keep(std::vector<LetterPile> piles, std::function<void()> on_saved);

  bool is_backed_up() const { return awaited_bytes_ >= batch_bytes; }
  bool is_backed_up(const DatabaseLease& database) const {
    return is_backed_up() && std::ranges::contains(gathering_, database, &LetterPile::database);
  }

  // For a stop: from now on, batches do not wait to grow.
  void hurry();
  bool are_saved() const { return gathering_.empty() && !is_saving_; }

 private:
  static constexpr std::size_t batch_bytes = 2_MiB;

  void gather(LetterPile pile);
  void schedule();
  void hand_over();
  void finish();

  Loop& loop_;
  Executor& workers_;
  const std::function<void()> room_was_made_;
  Timer due_;
  Millis gathering_time_ = 250ms;  // Each batch costs a sync.
  std::vector<LetterPile> gathering_;
  std::vector<std::function<void()>> callers_;
  std::vector<std::function<void()>> saving_for_;  // The callers of the batch that the worker has.
  std::size_t invalid_bytes_ = 0;
  std::size_t awaited_bytes_ = 0;  // Of the good lines.
  bool is_saving_ = false;
};

}  // namespace spillway
