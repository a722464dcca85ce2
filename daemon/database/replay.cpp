#include "database/replay.hpp"

#include <fmt/core.h>

#include <future>
#include <thread>

namespace spillway {
namespace {

// How long a replay waits for a queue that delivers nothing.
constexpr Millis patience_with_failing_server = 10s;
constexpr Millis patience_with_slow_server = 2min;

bool is_failing(const DatabaseStats& stats) {
  return stats.state == WriterState::retrying || stats.state == WriterState::misconfigured;
}

class Replay {
 public:
  Replay(Database& database, const ReplayOptions& options)
      : database_(database),
        is_dry_run_(options.dry_run),
        limit_(is_dry_run_ ? std::make_shared<SeriesLimit>(*database.series_limit())
                           : database.series_limit()),
        sorter_(options, *limit_, database.queue().record_bytes()) {}

  LetterCounts replay_file(const std::string& file) {
    LetterSorter::Sorted sorted = sorter_.sort(LetterFile::from_name(file).value(), read(file));
    const bool all_stay = sorted.counts.replayed + sorted.counts.dropped == 0 && !sorted.kept_rows.empty();
    if (is_dry_run_ || all_stay) return sorted.counts;
    if (!sorted.lines.empty()) {
      wait_for_room(sorted.lines.bytes());
      append(sorted.lines);
      sync();
    }
    database_.dead_letters().keep_only(file, sorted.kept_rows);
    return sorted.counts;
  }

 private:
  std::string read(const std::string& file) const {
    try {
      return database_.dead_letters().read(file);
    } catch (const std::runtime_error& error) {
      throw BadLetterFile(error.what());
    }
  }

  // While the queue drains, half of it is left to senders, since some of them cannot wait.
  void wait_for_room(std::uint64_t bytes) {
    for (;; std::this_thread::sleep_for(10ms)) {
      if (database_.is_finished()) throw std::runtime_error("spillway is stopping");
      const DatabaseStats stats = database_.stats();
      if (!stats.spool_full && stats.spool_bytes + bytes <= stats.spool_max_bytes / 2) break;
      if (!is_draining(stats)) break;
    }
    if (database_.queue().is_full()) {
      throw std::runtime_error("the queue is full and does not drain; replay again when it has room");
    }
    const SpoolConfig spool = database_.config()->spool;
    // The oldest segment counts whole, however much of it is delivered.
    if (spool.drop_oldest &&
        database_.stats().spool_bytes + 2 * spool.segment_bytes() + bytes > spool.max_bytes) {
      throw std::runtime_error(
          "more would push lines out of the spool; replay again when it has drained, or raise "
          "spool.max_bytes");
    }
  }

  bool is_draining(const DatabaseStats& stats) {
    const Instant now = Clock::now();
    const std::uint64_t settled = stats.lines_delivered + stats.lines_skipped[Reason::rejected];
    if (std::exchange(settled_, settled) != settled) last_progress_ = now;
    return stats.lines_pending > 0 && now - last_progress_ < (is_failing(stats) ? patience_with_failing_server
                                                                                : patience_with_slow_server);
  }

  void append(RecordBuffer& records) {
    Queue::Append append(database_.queue());
    append.write(records);
    append.publish(Queue::Append::Origin::replayed);
  }

  void sync() {
    const auto synced = std::make_shared<std::promise<std::string>>();
    std::future<std::string> outcome = synced->get_future();
    database_.syncer().after_sync([synced](const std::string& error) { synced->set_value(error); });
    if (const std::string error = outcome.get(); !error.empty()) throw std::runtime_error(error);
  }

  Database& database_;
  const bool is_dry_run_;
  const std::shared_ptr<SeriesLimit> limit_;
  LetterSorter sorter_;
  std::uint64_t settled_ = 0;
  Instant last_progress_ = Clock::now();
};

}  // namespace

ReplayResult replay(Database& database, const ReplayOptions& options) {
  ReplayResult result;
  Replay replay(database, options);
  try {
    // No other replica has these lines, so it could never give them up, and its senders would come to wait.
    const DatabaseStats stats = database.stats();
    const bool has_letters = stats.dead_letters + stats.dead_letters_unsure + stats.dead_letters_invalid > 0;
    if (has_letters && !options.dry_run && !database.config()->replica_of.empty() && is_failing(stats)) {
      throw std::runtime_error(fmt::format("{} is not delivering; replay again when it is", database.name()));
    }
    for (const std::string& file : database.dead_letters().close_files()) {
      try {
        result.letters += replay.replay_file(file);
      } catch (const BadLetterFile& error) {
        if (result.problem.empty()) result.problem = error.what();
      }
    }
  } catch (const std::runtime_error& error) {
    result.problem = error.what();
  }
  if (result.problem.empty()) return result;
  const DeadLetters::Counts stored = database.dead_letters().counts();
  const LetterCounts& seen = result.letters;
  const std::uint64_t all = stored.lines + stored.unsure + stored.invalid;
  result.remaining = all - std::min(all, seen.kept() + (options.dry_run ? seen.replayed + seen.dropped : 0));
  return result;
}

}  // namespace spillway
