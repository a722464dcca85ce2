#pragma once

#include <mutex>
#include <vector>

#include "ledger/reason.hpp"
#include "ledger/skip_ledger.hpp"

namespace spillway {

struct Skip {
  Reason reason = Reason::invalid;
  std::uint64_t lines = 1;
  bool exact = true;  // False if these may not be exactly the lines that were lost.
  std::string_view detail;
  std::size_t column = 0;
  std::string_view sample;    // The text, if there is any left.
  std::uint64_t stretch = 0;  // Else where in the spool it was. With the sample, this tells skips apart.
};

struct SkipEntry {
  SkipLedger::Key key = 0;
  std::string reader;
  Reason reason = Reason::invalid;
  std::uint64_t lines = 0;
  bool exact = true;
  std::string cause;
  std::size_t column = 0;
  std::string sample;
  WallTime first_seen;
  std::uint64_t sightings = 0;

  std::string detail() const;
};

struct LedgerStats {
  std::size_t size = 0;
  std::size_t max = 0;
  Millis window{};
  std::uint64_t counted = 0;
  std::uint64_t duplicates = 0;
  std::vector<SkipLedger::Reader> readers;
  std::vector<SkipEntry> recent;  // Oldest first.
};

// Gives the ledger a clock, a lock, the log and samples. Any thread may call it.
class Reporter {
 public:
  // What one listener or database reports through.
  class Channel {
   public:
    Channel(Reporter& reporter, std::string_view owner);
    void report(const Skip& skip) const;

   private:
    Reporter* reporter_;
    ByReason<std::string> readers_;
    std::uint64_t seed_;
  };

  Reporter(std::size_t max, Millis window) : ledger_(max, window) {}

  // Starts a new ledger if the settings differ.
  void configure(std::size_t max, Millis window);
  LedgerStats stats() const;

 private:
  void report(SkipLedger::Key key, const std::string& reader, const Skip& skip);

  mutable std::mutex mutex_;
  SkipLedger ledger_;
  std::uint64_t counted_ = 0;
  std::uint64_t duplicates_ = 0;
  std::array<SkipEntry, 32> recent_;  // A ring whose strings are reused, so that a flood allocates nothing.
};

}  // namespace spillway
