#pragma once

#include <map>

#include "spool/letter_files.hpp"

namespace spillway {

// The files of a database's dead letters, as spillway knows them.
struct LetterIndex {
  std::vector<LetterFile> files;  // Oldest first.
  std::uint64_t next_number = 1;
  // The plain file that each kind is appended to. Never one from an earlier run, which may end in half a row.
  std::map<DeadLetter::Kind, std::string> open_files;

  LetterFile* find(std::string_view name);
  std::uint64_t bytes(std::optional<DeadLetter::Kind> kind = std::nullopt) const;
  std::uint64_t letters(std::optional<DeadLetter::Kind> kind = std::nullopt) const;
};

// Adds letters to the files, all or none: unless finish() returns, the files are put back as they were.
class LetterWriter {
 public:
  LetterWriter(Storage& storage, LetterIndex index, std::uint64_t max_bytes);
  LetterWriter(const LetterWriter&) = delete;
  ~LetterWriter();

  // Writes those of the letters that are of this kind. Refused ones may take the files beyond `max_bytes`.
  void write(std::span<const DeadLetter> letters, DeadLetter::Kind kind, WallTime now);
  // Makes them durable, and returns the new index.
  LetterIndex finish();

 private:
  struct Rows {
    DeadLetter::Kind kind;
    std::string text;
    std::uint64_t count = 0;
  };

  bool store(const Rows& rows, bool is_whole_file);
  void append(LetterFile& file, const Rows& rows);
  bool wants_compression(DeadLetter::Kind kind) const;
  void compress(LetterFile& file);

  Storage& storage_;
  const std::uint64_t max_bytes_;
  const std::uint64_t file_bytes_;  // Of text. A file is the unit of eviction and of replay.
  LetterIndex index_;
  std::vector<LetterFile> appended_to_;  // As they were before.
  std::vector<std::string> created_;
  std::vector<std::string> closed_;
};

}  // namespace spillway
