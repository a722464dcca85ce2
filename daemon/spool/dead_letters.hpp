#pragma once

#include <mutex>

#include "spool/letter_writer.hpp"

namespace spillway {

// The lines that were given up on, as JSON Lines files. Any thread may call it. It holds no descriptor
// between calls, and follows when people edit or remove the files.
class DeadLetters {
 public:
  struct Counts {
    std::uint64_t lines = 0;    // Refused letters.
    std::uint64_t evicted = 0;  // Of any kind.
    std::uint64_t unsure = 0;
    std::uint64_t invalid = 0;
  };
  // Hears of letters that are gone without having been replayed.
  using OnLoss = std::function<void(std::uint64_t letters, std::string_view why)>;

  explicit DeadLetters(std::unique_ptr<Storage> storage, OnLoss on_loss = nullptr);

  // Durable on return; if it throws, none is kept. Beyond `max_bytes`, refused letters push out the unsure,
  // then the invalid, then the oldest of their own kind. Other letters that find no room count as evicted.
  void add(std::span<const DeadLetter> letters, WallTime now, std::uint64_t max_bytes);
  // For letters that could not be kept.
  void count_evicted(std::uint64_t letters, std::string_view why = "the disk did not take them");
  Counts counts() const;  // Never waits for the disk.

  // The files there are now, oldest first. Later letters go to new files.
  std::vector<std::string> close_files();
  // The rows of one of those files.
  std::string read(const std::string& file) const;
  // Leaves only these rows in it. With none, the file is removed.
  void keep_only(const std::string& file, std::string_view rows);

 private:
  bool open_files_are_intact();
  void list_files();
  void evict_beyond(std::uint64_t max_bytes);
  void remove(const std::string& name);
  void recount();

  const std::unique_ptr<Storage> storage_;
  const OnLoss on_loss_;

  std::mutex files_mutex_;  // Guards the index, and is held during I/O.
  LetterIndex index_;

  mutable std::mutex counts_mutex_;  // Taken after files_mutex_.
  Counts counts_;
};

}  // namespace spillway
