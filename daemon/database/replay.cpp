#include "database/replay.hpp"

#include <fmt/core.h>

#include <future>

#include "protocol/line_checker.hpp"

namespace spillway {
namespace {

// People mend dead letters in an editor, so each is checked like any other input.
class Letters final : public LineSink {
 public:
  Letters(const std::string& file, std::string_view text, std::size_t record_bytes) {
    records.set_record_bytes(record_bytes);
    Stamper stamper;
    stamper.set_clock(unix_ns(WallClock::now()));
    LineChecker checker({.max_line_bytes = text.size()}, stamper);
    for (const std::optional<std::string>& line : DeadLetters::lines_in(text)) {
      if (line && checker.pass(*line, *this) == LineChecker::Verdict::good) continue;
      throw std::runtime_error(fmt::format("letter {} of {} cannot be replayed ({}); mend or remove it",
                                           records.lines() + 1, file,
                                           line ? checker.fault().cause : "it is not JSON with a \"line\""));
    }
  }

  void take(const Line& line) override { records.add_line(fmt::format("{} {}\n", line.body, line.time)); }
  void skip(const BadLine& /*line*/) override {}

  RecordBuffer records;
};

void sync(Database& database) {
  const auto synced = std::make_shared<std::promise<std::string>>();
  std::future<std::string> outcome = synced->get_future();
  database.syncer().after_sync([synced](const std::string& error) { synced->set_value(error); });
  if (const std::string error = outcome.get(); !error.empty()) throw std::runtime_error(error);
}

bool would_drop_lines(const Database& database, std::uint64_t added_bytes) {
  const SpoolConfig spool = database.config()->spool;
  // The oldest segment counts whole, however much of it is delivered.
  const std::uint64_t bytes = database.stats().spool_bytes + 2 * spool.segment_bytes() + added_bytes;
  return spool.drop_oldest && bytes > spool.max_bytes;
}

std::uint64_t replay_file(Database& database, const std::string& file) {
  Queue& queue = database.queue();
  if (database.is_finished()) throw std::runtime_error("spillway is stopping");
  if (queue.is_full()) throw std::runtime_error("the queue is full; replay again when it has room");
  Letters letters(file, database.dead_letters().read(file), queue.record_bytes());
  const std::uint64_t lines = letters.records.lines();
  if (would_drop_lines(database, letters.records.bytes())) {
    throw std::runtime_error(
        "more would push lines out of the spool; replay again when it has drained, or raise spool.max_bytes");
  }
  if (lines > 0) {
    Queue::Append append(queue);
    append.write(letters.records, WallClock::now());
    append.publish(Queue::Append::Origin::replayed);
  }
  sync(database);
  database.dead_letters().remove(file);
  return lines;
}

}  // namespace

ReplayResult replay(Database& database) {
  ReplayResult result;
  for (const std::string& file : database.dead_letters().close_files()) {
    try {
      result.replayed += replay_file(database, file);
    } catch (const std::runtime_error& error) {
      if (result.problem.empty()) result.problem = error.what();
    }
  }
  if (!result.problem.empty()) result.remaining = database.dead_letters().counts().lines;
  return result;
}

}  // namespace spillway
