#pragma once

#include "database/destination.hpp"
#include "protocol/line.hpp"

namespace spillway {

// Lines that were skipped on the ingest loop, on their way to the dead letters of one database.
class LetterPile {
 public:
  explicit LetterPile(DatabaseLease database) : database_(std::move(database)) {}

  void add(const BadLine& line);
  void add(Reason reason, std::string_view cause, const Line& line);
  // A line for which there was no room. It counts as evicted when the pile is saved.
  void add_unkept() { ++unkept_; }
  // Lines for the same database.
  void append(const LetterPile& other);

  const DatabaseLease& database() const { return database_; }
  std::size_t letters() const { return lengths_.size(); }
  std::size_t memory() const {
    return text_.size() + letters() * sizeof(std::uint32_t) + runs_.size() * 2 * sizeof(Run);
  }
  // One for each run of lines with the same cause. They point into the pile.
  std::vector<Skip> skips() const;

  // Waits for the disk. Letters that it does not take count as evicted.
  void save() const;
  void count_as_evicted() const { count_overflow(letters()); }

 private:
  struct Run {
    Reason reason{};
    std::string cause;
    std::size_t column = 0;
    std::size_t lines = 0;
    std::size_t bytes = 0;
  };

  void count_overflow(std::size_t lines) const;
  void end_letter(Reason reason, std::string_view cause, std::size_t column, std::size_t length);

  DatabaseLease database_;
  std::string text_;  // The lines, with nothing between them.
  std::vector<std::uint32_t> lengths_;
  std::vector<Run> runs_;
  std::size_t unkept_ = 0;
};

// The database's latest, or else a new one.
LetterPile& pile_for(const DatabaseLease& database, std::vector<LetterPile>& piles);

}  // namespace spillway
