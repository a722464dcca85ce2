#pragma once

#include <doctest/doctest.h>

#include "base/text.hpp"
#include "spool/frail_storage.hpp"
#include "spool/logs.hpp"
#include "writer/sender.hpp"

namespace spillway::test {

inline const Answer written{.status = 204};
inline const Answer unavailable{.outcome = Outcome::unavailable, .status = 503, .message = "busy"};
inline const Answer cut_off{.outcome = Outcome::unavailable, .message = "cancelled"};
inline const Answer unauthorized{.outcome = Outcome::misconfigured, .status = 401, .message = "who?"};
inline const Answer bad_data{.outcome = Outcome::refused, .status = 400, .message = "bad"};

// A sender with its queue, on a clock that only the test moves and with a server that it scripts. The rig
// stands in for the loop and the workers too.
class Rig : public Upstream, public Executor {
 public:
  struct Request {
    Millis at;
    std::string body;
  };
  // When the server acts on a request, and when its answer is back.
  struct Timing {
    Millis commit{};
    Millis answer{};
  };

  void start(std::span<const SentAhead> sent_ahead = {}) {
    events_.clear();
    const Clocks clocks{[this] { return Instant(elapsed); },
                        [this] { return WallTime(elapsed + clock_step); }};
    const auto settings = std::make_shared<DatabaseConfig>(config);
    queue = std::make_shared<Queue>(config, borrow(disk), reporter, clocks);
    queue->connect({[this] { post([this] { writer->look_at_queue(); }); }});
    writer = std::make_shared<Sender>(
        settings,
        Sender::Dependencies{queue, dead_letters, buffers, *this, *this, *this,
                             [this](auto&) { return std::shared_ptr<Upstream>(this, [](auto*) {}); },
                             std::bind_front(&Rig::set_alarm, this), clocks},
        Random(1), sent_ahead);
    writer->configure(settings);
  }

  // The next numbered lines.
  void add(std::uint64_t lines, Waiters::Callback on_fate = nullptr) {
    if (!writer) start();
    RecordBuffer records;
    records.set_record_bytes(queue->record_bytes());
    for (; lines > 0; --lines) records.add_line(make_line(added++));
    Queue::Append append(*queue);
    append.write(records);
    append.publish(Queue::Append::Origin::received, std::move(on_fate));
  }

  void run_for(Millis duration) {
    if (!writer) start();
    const Millis end = elapsed + duration;
    while (!events_.empty() && events_.begin()->first <= std::max(end, elapsed)) {
      const auto event = events_.extract(events_.begin());
      elapsed = std::max(elapsed, event.key());
      event.mapped()();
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
    for (const std::string& file : dead_letters->close_files()) {
      const std::string rows = dead_letters->read(file);
      for (const StoredLetter& letter : decode_letters(rows)) text += letter.line.value() + '\n';
    }
    return text;
  }

  void answer_with(const Answer& answer) {
    server = [answer](std::string_view) { return answer; };
  }

  void post(std::function<void()> task) override { events_.emplace(elapsed, std::move(task)); }

  Cancel write(Upload upload) override {
    REQUIRE(requests.size() < 100'000);
    requests.push_back({elapsed, std::string(upload.lines)});
    most_in_flight = std::max(most_in_flight, ++in_flight);
    const auto callback = std::make_shared<OnAnswer>(upload.on_answer);
    const Timing times = timing();
    events_.emplace(elapsed + times.commit, [=, this, lines = requests.back().body] {
      const Answer answer = server(lines);
      if (answer.outcome == Outcome::written) accepted += lines;
      stats();
      events_.emplace(elapsed + times.answer - times.commit, [=, this] { finish(*callback, answer); });
    });
    // Weak, because the sender keeps this, and the callback keeps the sender.
    return [this, weak = std::weak_ptr(callback)] {
      if (const auto waiting = weak.lock()) post([=, this] { finish(*waiting, cut_off); });
    };
  }

  DatabaseConfig config{.name = "db", .flush = {.batch_size = 10}};
  std::function<Answer(std::string_view)> server = [](std::string_view) { return written; };
  std::function<Timing()> timing = [] { return Timing{}; };
  std::function<std::string(LineNumber)> make_line = line_numbered;
  Millis elapsed{};
  Millis clock_step{};
  LineNumber added = 0;
  std::vector<Request> requests;
  int in_flight = 0;
  int most_in_flight = 0;
  std::string accepted;  // The bodies that were answered with a success.

  FrailStorage disk;
  FrailStorage dead_letter_disk;
  Reporter reporter{100, 1h};
  std::shared_ptr<DeadLetters> dead_letters = std::make_shared<DeadLetters>(borrow(dead_letter_disk));
  std::shared_ptr<BufferPool> buffers = std::make_shared<BufferPool>();
  std::shared_ptr<Queue> queue;
  std::shared_ptr<Sender> writer;

 private:
  using OnAnswer = std::function<void(Answer)>;

  void finish(OnAnswer& callback, const Answer& answer) {
    if (!callback) return;
    --in_flight;
    std::exchange(callback, nullptr)(answer);
  }

  void set_alarm(Instant time, const std::function<void()>& ring) {
    const Millis when = std::chrono::ceil<Millis>(std::max(time, Instant(elapsed)).time_since_epoch());
    events_.emplace(when, [this, ring, setting = ++alarm_setting_] {
      if (setting == alarm_setting_) ring();
    });
  }

  std::multimap<Millis, std::function<void()>> events_;
  int alarm_setting_ = 0;
};

using Times = std::vector<std::int64_t>;

}  // namespace spillway::test
