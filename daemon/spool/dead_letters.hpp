#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "base/time.hpp"
#include "spool/storage.hpp"

namespace spillway {

struct DeadLetter {
  enum class Kind {
    refused,  // The server does not have this line.
    unsure,   // The server refused some lines of a request, and this may be one of them.
    invalid,  // It is not line protocol, and was never sent.
  };

  std::string_view reason;
  std::string_view detail;
  std::string_view line;  // Without its newline.
  Kind kind = Kind::refused;
};

// The lines that were given up on, as JSON Lines files. Any thread may call it.
class DeadLetters {
 public:
  struct Counts {
    std::uint64_t lines = 0;
    std::uint64_t evicted = 0;
    std::uint64_t unsure = 0;
    std::uint64_t invalid = 0;
  };

  explicit DeadLetters(std::unique_ptr<Storage> storage);

  // Durable on return. The oldest letters make room. If this throws, some of the letters may have been kept.
  void add(std::span<const DeadLetter> letters, WallTime now, std::uint64_t max_bytes);
  // For letters that could not be kept.
  void count_evicted(std::uint64_t lines);
  Counts counts() const;

  // The files there are now, oldest first. Later letters go to a new file.
  std::vector<std::string> close_files();
  std::string read(const std::string& file) const;
  void remove(const std::string& file);

  // The line of each letter in a file's text. One that cannot be read gives nothing.
  static std::vector<std::optional<std::string>> lines_in(std::string_view text);

 private:
  struct Stored {
    std::string name;
    std::uint64_t bytes = 0;
    std::uint64_t lines = 0;
  };

  void append(std::string_view text, std::uint64_t lines, std::uint64_t max_bytes);
  void forget(const std::deque<Stored>::iterator& file, bool evicted);

  const std::unique_ptr<Storage> storage_;

  std::mutex files_mutex_;  // Held during I/O.
  std::deque<Stored> files_;
  std::uint64_t bytes_ = 0;
  std::uint64_t next_number_ = 1;
  bool newest_is_open_ = false;  // Never one from an earlier run, which may end in half a letter.

  mutable std::mutex counts_mutex_;
  Counts counts_;
};

}  // namespace spillway
