#include "database/replay.hpp"

#include <fmt/core.h>

#include <future>
#include <thread>

#include "protocol/line_checker.hpp"

namespace spillway {
namespace {

// How long a replay waits for a queue that delivers nothing.
constexpr Millis patience_with_failing_server = 10s;
constexpr Millis patience_with_slow_server = 2min;

// A problem of one file, which does not keep the others from being replayed.
struct BadLetterFile : std::runtime_error {
  using runtime_error::runtime_error;
};

bool is_failing(const DatabaseStats& stats) {
  return stats.state == WriterState::retrying || stats.state == WriterState::misconfigured;
}

// The lines of one file. People mend dead letters in an editor, so each is checked like any other input.
class CheckedLetters final : public LineSink {
 public:
  CheckedLetters(const std::string& file, std::string_view text, std::size_t record_bytes) {
    const bool were_invalid = LetterFile::from_name(file)->kind == DeadLetter::Kind::invalid;
    records.set_record_bytes(record_bytes);
    Stamper stamper;
    stamper.set_clock(unix_ns(WallClock::now()));
    LineChecker checker({.precision = Precision::ns, .max_line_bytes = text.size()}, stamper);
    for (const auto& [row, line] : decode_letters(text)) {
      if (line && checker.pass(*line, *this) == LineChecker::Verdict::good) continue;
      if (!were_invalid) {
        throw BadLetterFile(fmt::format("letter {} of {} cannot be replayed ({}); mend or remove it",
                                        records.lines() + 1, file,
                                        line ? checker.fault().cause : "it is not JSON with a \"line\""));
      }
      still_invalid.append(row).push_back('\n');
    }
  }

  void take(const Line& line) override { records.add_line(fmt::format("{} {}\n", line.body, line.time)); }
  void skip(const BadLine& /*line*/) override {}

  RecordBuffer records;
  std::string still_invalid;
};

class Replay {
 public:
  explicit Replay(Database& database) : database_(database) {}

  // Returns how many lines it put in the queue.
  std::uint64_t replay_file(const std::string& file) {
    CheckedLetters letters(file, read(file), database_.queue().record_bytes());
    const std::uint64_t lines = letters.records.lines();
    if (lines == 0 && !letters.still_invalid.empty()) return 0;
    if (lines > 0) {
      wait_for_room(letters.records.bytes());
      append(letters.records);
      sync();
    }
    database_.dead_letters().keep_only(file, letters.still_invalid);
    return lines;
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
  std::uint64_t settled_ = 0;
  Instant last_progress_ = Clock::now();
};

}  // namespace

ReplayResult replay(Database& database) {
  ReplayResult result;
  Replay replay(database);
  try {
    // No other replica has these lines, so it could never give them up, and its senders would come to wait.
    const DatabaseStats stats = database.stats();
    const bool has_letters = stats.dead_letters + stats.dead_letters_unsure + stats.dead_letters_invalid > 0;
    if (has_letters && !database.config()->replica_of.empty() && is_failing(stats)) {
      throw std::runtime_error(fmt::format("{} is not delivering; replay again when it is", database.name()));
    }
    for (const std::string& file : database.dead_letters().close_files()) {
      try {
        result.replayed += replay.replay_file(file);
      } catch (const BadLetterFile& error) {
        if (result.problem.empty()) result.problem = error.what();
      }
    }
  } catch (const std::runtime_error& error) {
    result.problem = error.what();
  }
  const DeadLetters::Counts left = database.dead_letters().counts();
  if (!result.problem.empty()) result.remaining = left.lines + left.unsure;
  result.invalid = left.invalid;
  return result;
}

}  // namespace spillway
