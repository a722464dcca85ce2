#include "writer/sender.hpp"

#include <spdlog/spdlog.h>

#include <cassert>

#include "base/text.hpp"
#include "upstream/write_api.hpp"

namespace spillway {
namespace {

constexpr Millis idle_after = 2s;
// How long a purge waits for the answers to requests in flight.
constexpr Millis longest_purge_wait = 2s;

void keep_dead_letters(const action::Settle& settle, const Sender::Dependencies& with,
                       std::uint64_t max_bytes) {
  std::vector<DeadLetter> letters;
  for (const Refusal& refusal : settle.settlement.refusals) {
    const auto kind = refusal.unsure_count ? DeadLetter::Kind::unsure : DeadLetter::Kind::refused;
    for (const std::string_view line : settle.text->split(refusal.lines)) {
      letters.push_back(
          {reason_names[refusal.reason], refusal.detail, line.substr(0, line.size() - 1), kind});
    }
  }
  if (letters.empty()) return;
  std::ranges::sort(letters, std::less(), [](const DeadLetter& letter) { return letter.line.data(); });
  try {
    with.dead_letters->add(letters, with.clocks.wall(), max_bytes);
  } catch (const std::system_error& error) {
    // If the spool is full as well, only delivering can make room. The letters are then given up, so that
    // they do not hold up the lines behind them.
    if (!with.queue->stats().spool_full) throw;
    with.dead_letters->count_evicted(letters.size(), error.what());
  }
}

}  // namespace

Sender::Sender(Settings config, Dependencies dependencies, Random random,
               std::span<const SentAhead> sent_ahead)
    : with_(std::move(dependencies)), writer_(std::move(config), with_.clocks.steady(), random) {
  writer_.pause();
  for (const SentAhead& sent : sent_ahead) {
    with_.queue->hold(sent.lines);
    writer_.restore(sent, with_.queue->backlog());
  }
}

void Sender::configure(Settings config) {
  post([config = std::move(config)](Sender& self) {
    self.server_ = self.with_.find_server(config->connection);
    self.writer_.configure(config, self.with_.clocks.steady());
  });
}

void Sender::pause() {
  post([](Sender& self) { self.writer_.pause(); });
}

void Sender::look_at_queue() {
  handle([] {});
}

void Sender::flush(Waiters::Callback callback) {
  post([callback = std::move(callback)](Sender& self) {
    self.with_.queue->await_flush(callback);
    self.writer_.cut_delay_short();
  });
}

void Sender::purge(PurgeCallback callback) {
  post([callback = std::move(callback)](Sender& self) {
    if (self.finished_) return callback({.problem = "spillway is stopping"});
    if (self.writer_.is_purging()) return callback({.problem = "another purge is under way"});
    self.on_purged_ = callback;
    self.writer_.begin_purge(self.with_.queue->backlog().tail,
                             self.with_.clocks.steady() + longest_purge_wait);
    self.wake_at(self.writer_.cutoff());
  });
}

PurgeResult Sender::preview_purge() const {
  const std::scoped_lock lock(mutex_);
  return with_.queue->preview(writer_.plan_purge(with_.queue->backlog().tail));
}

void Sender::stop(Instant deadline) {
  post([deadline](Sender& self) {
    self.writer_.stop(deadline);
    self.wake_at(deadline);
  });
}

DatabaseStats Sender::stats() const {
  const DeadLetters::Counts dead = with_.dead_letters->counts();
  const std::scoped_lock lock(mutex_);
  return {with_.queue->stats(), writer_.stats(), request_stats_, dead.lines,
          dead.evicted,         dead.unsure,     dead.invalid};
}

std::vector<SentAhead> Sender::sent_ahead() const {
  const std::scoped_lock lock(mutex_);
  return writer_.sent_ahead();
}

void Sender::post(std::function<void(Sender&)> event) {
  with_.loop.post(
      [self = shared_from_this(), event = std::move(event)] { self->handle([&] { event(*self); }); });
}

void Sender::handle(const std::function<void()>& event) {
  const std::scoped_lock lock(mutex_);
  event();
  for (bool goes_on = !finished_; goes_on;) {
    goes_on = std::visit([this](const auto& action) { return perform(action); }, writer_.next(situation()));
  }
  buffer_.reset();
  if (finished_ || writer_.is_paused()) with_.queue->attempt_failed(0, "the writer has stopped");
}

BatchWriter::Situation Sender::situation() const {
  return {with_.clocks.steady(), with_.queue->backlog(), buffer_ != nullptr, with_.buffers->is_short(),
          awaits_worker_};
}

bool Sender::perform(const action::GetBuffer& need) {
  if (awaits_buffer_) return false;
  BufferPool::Need wanted{writer_.config()->connection.name, need.most_bytes, need.likely_bytes};
  buffer_ = with_.buffers->try_take(wanted);
  if (buffer_) return true;
  awaits_buffer_ = true;
  with_.buffers->await(std::move(wanted), [&loop = with_.loop, weak = weak_from_this()](auto buffer) {
    loop.post([weak, buffer = std::move(buffer)] {
      const auto self = weak.lock();
      if (!self) return;
      self->awaits_buffer_ = false;
      self->handle([&] { self->buffer_ = buffer; });
    });
  });
  return false;
}

bool Sender::perform(const action::Load& load) {
  const auto buffer = std::exchange(buffer_, nullptr);
  const auto footprint = std::make_shared<std::optional<Footprint>>();
  const auto read = [=, this] {
    if (load.lane == Batch::Lane::head) {
      with_.queue->take(buffer->text, load.lines.end, load.limits);
    } else {
      with_.queue->take_ahead(buffer->text, load.lines, load.limits);
    }
    if (load.with_footprint) *footprint = Footprint::of_ends(buffer->lines.all());
  };
  on_worker(with_.spool_worker, read, [=, this](const Answer* failure) {
    buffer->filled();
    if (failure != nullptr) return writer_.load_failed(*failure, with_.clocks.steady());
    writer_.loaded({buffer, &buffer->lines}, std::move(*footprint), situation());
  });
  return true;
}

bool Sender::perform(const action::ReadFootprint& request) {
  const auto result = std::make_shared<std::optional<Footprint>>();
  const auto read = [=, this] {
    Footprint footprint;
    if (!with_.queue->scan(request.lines, [&](std::string_view lines) { footprint.add(lines); })) return;
    footprint.sort();
    *result = std::move(footprint);
  };
  on_worker(with_.spool_worker, read, [=, this](const Answer* /*failure*/) {
    writer_.footprint_read(request.lines, std::move(*result));
  });
  return true;
}

bool Sender::perform(const action::ReadControl& control) {
  const auto line = std::make_shared<std::string>();
  const auto read = [=, this] {
    with_.queue->scan({control.line, control.line + 1}, [&](std::string_view text) { *line = text; });
  };
  on_worker(with_.spool_worker, read, [=, this](const Answer* /*failure*/) { writer_.control_read(*line); });
  return true;
}

bool Sender::perform(const action::Settle& settle) {
  const auto store = [=, this, max_bytes = writer_.config()->dead_letter_bytes] {
    keep_dead_letters(settle, with_, max_bytes);
    with_.queue->commit(settle.settlement.end);
  };
  Executor& worker = settle.settlement.refusals.empty() ? with_.spool_worker : with_.disk_worker;
  on_worker(worker, store, [=, this](const Answer* failure) {
    if (failure != nullptr) return writer_.settle_failed(*failure, with_.clocks.steady());
    with_.queue->settle(settle.settlement, settle.text.get());
    writer_.settled(with_.clocks.steady());
  });
  return true;
}

bool Sender::perform(const action::Discard& discard) {
  // The lines are gone even if the disk fails. The sync that follows says whether that will last.
  on_worker(
      with_.spool_worker, [=, this] { with_.queue->commit(discard.purge); },
      [=, this](const Answer* /*failure*/) {
        const PurgeResult result = with_.queue->settle(discard.purge);
        writer_.purged();
        std::exchange(on_purged_, nullptr)(result);
      });
  return true;
}

bool Sender::perform(const action::Post& post) {
  const LineNumber batch = post.batch;
  const auto self = shared_from_this();
  on_return_ =
      std::make_shared<std::function<void()>>([this] { handle([this] { writer_.cut_delay_short(); }); });
  requests_[batch] = server_->write(
      {.database = writer_.config(),
       .lines = post.body,
       .owner = post.owner,
       .best_effort = post.best_effort,
       .on_progress =
           [this, self, batch](double share) {
             if (requests_.contains(batch)) handle([&] { writer_.uploading(batch, share); });
           },
       .on_answer = [this, self, batch, sent_at = with_.clocks.steady()](
                        const Answer& answer) { handle([&] { answered(batch, sent_at, answer); }); },
       .on_return = on_return_});
  return true;
}

void Sender::answered(LineNumber batch, Instant sent_at, const Answer& answer) {
  requests_.erase(batch);
  request_stats_.request_seconds.add(std::chrono::duration<double>(with_.clocks.steady() - sent_at).count());
  if (answer.outcome != Outcome::written) {
    request_stats_.last_error = {with_.clocks.wall(), answer.status, answer.message};
  } else {
    request_stats_.last_success = with_.clocks.wall();
    if (std::exchange(complained_of_, std::nullopt)) {
      spdlog::info("{}: delivering again", writer_.config()->name);
    }
  }
  writer_.answered(batch, answer, situation());
}

bool Sender::perform(const action::Release& release) {
  with_.queue->release(release.lines);
  return true;
}

bool Sender::perform(const action::ReportFailure& report) {
  const DatabaseConfig& config = *writer_.config();
  const std::string failure = describe(report.answer);
  with_.queue->attempt_failed(report.batch_end, failure);

  const bool is_news = report.misconfigured && complained_of_ != WriterState::misconfigured;
  if (!complaints_.allows(with_.clocks.steady()) && !is_news) return true;
  complained_of_ = report.misconfigured ? WriterState::misconfigured : WriterState::retrying;
  spdlog::log(report.misconfigured ? spdlog::level::err : spdlog::level::warn, "{}: {}; {} waiting. {}",
              config.name, failure, counted(with_.queue->backlog().lines, "line"),
              report.misconfigured ? advice(report.answer, config) : "Retrying.");
  return true;
}

bool Sender::perform(const action::Wait& wait) {
  wake_at(std::min(wait.time, idle_at_));
  return !with_.queue->signal_at(wait.tail);
}

bool Sender::perform(const action::Finish& /*finish*/) {
  server_.reset();
  on_return_.reset();
  finished_ = true;
  return false;
}

void Sender::on_worker(Executor& worker, std::function<void()> work,
                       std::function<void(const Answer*)> done) {
  struct Job {
    std::shared_ptr<Sender> self;
    std::function<void()> work;
    std::function<void(const Answer*)> done;
    std::optional<Answer> failure;
  };
  assert(!awaits_worker_);
  awaits_worker_ = true;
  idle_at_ = with_.clocks.steady() + idle_after;
  // The worker hands all of the job back, so that buffers and this object end on the loop.
  worker.post([job = std::make_shared<Job>(shared_from_this(), std::move(work), std::move(done))]() mutable {
    try {
      job->work();
    } catch (const std::system_error& error) {
      job->failure = {Outcome::unavailable, 0, error.what()};
    }
    Executor& loop = job->self->with_.loop;
    loop.post([job = std::move(job)] {
      Sender& self = *job->self;
      self.handle([&] {
        self.awaits_worker_ = false;
        if (job->failure) {
          self.request_stats_.last_error = {self.with_.clocks.wall(), 0, job->failure->message};
        }
        std::exchange(job->done, nullptr)(job->failure ? &*job->failure : nullptr);
        job->work = nullptr;
      });
    });
  });
}

// An alarm that rings too early does no harm, and leaving it saves a system call for each batch.
void Sender::wake_at(Instant time) {
  if (time >= alarm_) return;
  alarm_ = time;
  with_.set_alarm(time, [weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->handle([&] { self->alarm_rang(); });
  });
}

void Sender::alarm_rang() {
  const Instant now = with_.clocks.steady();
  alarm_ = Instant::max();
  if (now < writer_.cutoff()) {
    wake_at(writer_.cutoff());
  } else {
    for (const auto& [batch, cancel] : requests_) cancel();
  }
  if (now < idle_at_) return wake_at(idle_at_);
  idle_at_ = Instant::max();
  with_.buffers->free_spares();
  if (!requests_.empty()) with_.queue->note_stall();
  if (finished_ || with_.queue->backlog().lines > 0) return;
  on_return_.reset();
  // A smaller segment stays open, or a trickle would make a new file for every line.
  with_.spool_worker.post([queue = with_.queue] { queue->log().trim(256_KiB); });
}

}  // namespace spillway
