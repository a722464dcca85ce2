#pragma once

#include <doctest/doctest.h>

#include "base/text.hpp"
#include "spool/frail_storage.hpp"
#include "spool/logs.hpp"
#include "writer/batch_writer.hpp"

namespace spillway::test {

inline const Answer written{.status = 204};
inline const Answer unavailable{.outcome = Outcome::unavailable, .status = 503, .message = "busy"};
inline const Answer unauthorized{.outcome = Outcome::misconfigured, .status = 401, .message = "who?"};
inline const Answer bad_data{.outcome = Outcome::refused, .status = 400, .message = "bad"};

// A batch writer with its queue, on a clock that only the test moves and with a server that it scripts.
class Rig : public Upstream {
 public:
  struct Request {
    Millis at;
    std::string body;
  };

  void start() {
    queue.emplace(config, borrow(disk), reporter, Queue::Signals{});
    writer.emplace(std::make_shared<DatabaseConfig>(config),
                   BatchWriter::Surroundings{*queue, *this, dead_letters, [this] { return Instant(elapsed); },
                                             [this] { return WallTime(elapsed); }},
                   Random(1));
  }

  // The next numbered lines.
  void add(std::uint64_t lines, Waiters::Callback on_fate = nullptr) {
    if (!writer) start();
    RecordBuffer records;
    records.set_record_bytes(queue->record_bytes());
    for (; lines > 0; --lines) records.add_line(line_numbered(added++));
    Queue::Append append(*queue);
    append.write(records, WallTime(elapsed));
    append.publish(Queue::Append::Origin::received, std::move(on_fate));
  }

  // Does what the writer's thread would.
  void run_for(Millis duration) {
    if (!writer) start();
    const Millis end = elapsed + duration;
    for (Action action = writer->next();; action = writer->next()) {
      finished = std::holds_alternative<Finished>(action);
      if (std::holds_alternative<Send>(action)) {
        writer->attempt();
        continue;
      }
      const auto* wait = std::get_if<WaitUntil>(&action);
      if (wait == nullptr || wait->time > Instant(end)) break;
      elapsed = std::chrono::ceil<Millis>(wait->time.time_since_epoch());
    }
    elapsed = std::max(elapsed, end);
  }

  DatabaseStats stats() const {
    DatabaseStats now = writer->stats();
    REQUIRE(now.lines_recovered + now.lines_replayed + now.lines_received ==
            now.lines_delivered + now.lines_pending + total(now.lines_skipped));
    return now;
  }

  std::vector<std::int64_t> request_times() const {
    std::vector<std::int64_t> times(requests.size());
    std::ranges::transform(requests, times.begin(),
                           [](const Request& request) { return request.at.count(); });
    return times;
  }

  std::string dead_lines() {
    std::string text;
    for (const std::string& file : dead_letters.close_files()) {
      for (const auto& line : DeadLetters::lines_in(dead_letters.read(file))) text += line.value() + '\n';
    }
    return text;
  }

  void answer_with(const Answer& answer) {
    server = [answer](std::string_view) { return answer; };
  }

  Answer write(std::string_view lines, const DatabaseConfig& /*database*/) override {
    REQUIRE(requests.size() < 100'000);
    requests.push_back({elapsed, std::string(lines)});
    Answer answer = server(lines);
    if (answer.outcome == Outcome::written) accepted += lines;
    stats();
    return answer;
  }
  void rest() override {}
  void set_last_moment(Instant /*moment*/) override {}

  DatabaseConfig config{.name = "db", .flush = {.batch_size = 10}};
  std::function<Answer(std::string_view)> server = [](std::string_view) { return written; };
  Millis elapsed{};
  LineNumber added = 0;
  bool finished = false;
  std::vector<Request> requests;
  std::string accepted;  // The bodies that were answered with a success.

  FrailStorage disk;
  FrailStorage dead_letter_disk;
  Reporter reporter{100, 1h};
  DeadLetters dead_letters{borrow(dead_letter_disk)};
  std::optional<Queue> queue;
  std::optional<BatchWriter> writer;
};

using Times = std::vector<std::int64_t>;

}  // namespace spillway::test
