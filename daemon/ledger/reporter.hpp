#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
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
  std::string_view sample;  // The text, if there is any left.
  // Tells apart skips that have the same sample or none: a place in the spool, or a hash of the cause.
  std::uint64_t discriminator = 0;
  std::string_view sender;  // Empty for lines that were already in the spool, which does not record it.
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
  std::string sender;  // The latest.
  WallTime first_seen;
  WallTime last_seen;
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

// Gives the ledger a clock, a lock, the log and samples. What the ledger keeps out of the log is added up,
// and logged as one summary when the reader's window ends. Any thread may call it.
class Reporter {
  struct Owner;

 public:
  // What one listener or database reports through.
  class Channel {
   public:
    Channel(Reporter& reporter, std::string_view owner);
    void report(const Skip& skip) const;
    // These are no skips: their lines were counted when they became dead letters.
    void report_lost_letters(std::uint64_t letters, std::string_view why) const;

   private:
    Reporter* reporter_;
    std::shared_ptr<Owner> owner_;
  };

  Reporter(std::size_t max, Millis window) : ledger_(max, window) {}

  // Starts a new ledger if the settings differ.
  void configure(std::size_t max, Millis window);
  LedgerStats stats() const;

  // The lines of all skips so far, whoever reported them.
  SkipCounts lines_skipped() const;
  // The callback is called once, under a lock.
  void after_next_skip(std::function<void()> callback);

  // The callback is told, under a lock, that a summary now falls due before all others.
  void on_earlier_summary(std::function<void()> callback);
  // Logs the summaries that are due by then, and returns when the next one is.
  std::optional<Instant> log_summaries(Instant now = Instant::max());

 private:
  // One reader's losses, or one database's lost dead letters.
  struct Losses {
    std::uint64_t total = 0;
    std::uint64_t unlogged = 0;
    Instant window_end = Instant::min();
  };
  struct Owner {
    std::string name;
    std::uint64_t seed = 0;
    // No reason stands for lost dead letters.
    std::map<std::optional<Reason>, Losses> losses;  // Guarded by mutex_. Most owners never have any.
  };
  struct Summary {
    std::shared_ptr<Owner> owner;  // It may be gone before its window ends.
    std::optional<Reason> reason;  // Nothing for dead letters.
  };

  void report(const std::shared_ptr<Owner>& owner, const Skip& skip);
  void report_lost_letters(const std::shared_ptr<Owner>& owner, std::uint64_t letters, std::string_view why);
  const SkipEntry& remember(SkipLedger::Key key, const Skip& skip);
  void begin_window(Losses& losses, std::uint64_t logged, Instant now) const;
  void keep_for_summary(const std::shared_ptr<Owner>& owner, std::optional<Reason> reason,
                        std::uint64_t count, Instant now);

  mutable std::mutex mutex_;  // Guards all below. Nothing is logged under it.
  SkipLedger ledger_;
  std::uint64_t counted_ = 0;
  std::uint64_t duplicates_ = 0;
  std::string reader_;                // Of the skip in hand. Reused, so that a flood allocates nothing.
  std::array<SkipEntry, 32> recent_;  // A ring whose strings are reused too.
  std::multimap<Instant, Summary> summaries_;  // One for each Losses that has something unlogged.
  std::function<void()> on_earlier_summary_;
  SkipCounts lines_skipped_{};
  std::function<void()> after_next_skip_;
};

}  // namespace spillway
