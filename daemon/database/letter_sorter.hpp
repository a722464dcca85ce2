#pragma once

#include "database/series_limit.hpp"
#include "protocol/line_editor.hpp"
#include "protocol/timestamp.hpp"
#include "spool/letter_format.hpp"
#include "spool/record_buffer.hpp"

namespace spillway {

struct ReplayOptions {
  std::vector<std::string> measurements;  // Patterns. Empty for all.
  std::vector<EditRule> edits;
  bool dry_run = false;
};

// What a replay does with letters.
struct LetterCounts {
  std::uint64_t replayed = 0;
  std::uint64_t dropped = 0;  // An edit left no field.
  // These stay.
  std::uint64_t unmatched = 0;
  std::uint64_t invalid = 0;  // Nobody has mended them yet.
  std::uint64_t edit_failed = 0;
  std::uint64_t over_series_limit = 0;

  LetterCounts& operator+=(const LetterCounts& other);
  std::uint64_t kept() const { return unmatched + invalid + edit_failed + over_series_limit; }
};

// A problem of one file, which does not keep the others from being replayed.
struct BadLetterFile : std::runtime_error {
  using runtime_error::runtime_error;
};

// Divides dead letters into lines for the queue and letters that stay. People mend letters in an editor, so
// each is checked, edited and held against the series limit like any other input.
class LetterSorter final : LineSink {
 public:
  struct Sorted {
    RecordBuffer lines;
    std::string kept_rows;
    LetterCounts counts;
  };

  LetterSorter(const ReplayOptions& options, SeriesLimit& limit, std::size_t record_bytes);

  // Throws BadLetterFile if a letter that was once valid is no longer.
  Sorted sort(const LetterFile& file, std::string_view rows);

 private:
  using Counter = std::uint64_t LetterCounts::*;

  void take(const Line& line) override;
  void skip(const BadLine& /*line*/) override {}
  Counter judge(const Line& line);

  const Patterns measurements_;
  LineEditor editor_;
  SeriesLimit& limit_;
  const std::size_t record_bytes_;
  Stamper stamper_;
  SeriesHashes hashes_;
  Sorted sorted_;
  Counter verdict_ = nullptr;  // On the letter in hand.
};

}  // namespace spillway
