#include "writer/batch_writer.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "upstream/write_api.hpp"

namespace spillway {
namespace {

using Step = Delivery::Step;

constexpr std::string_view no_more_attempts = "the writer has stopped";

}  // namespace

BatchWriter::BatchWriter(Settings config, Surroundings surroundings, Random random)
    : with_(std::move(surroundings)),
      config_(std::move(config)),
      schedule_(config_->flush, with_.now(), random) {}

Action BatchWriter::next() {
  const std::scoped_lock lock(mutex_);
  const Queue::Backlog backlog = with_.queue.backlog();
  Action action = deadline_ ? Action(Finished{}) : Idle{};
  if (!paused_) action = schedule_.next(with_.now(), {backlog.lines, backlog.urgent || !flushes_.empty()});

  finished_ = std::holds_alternative<Finished>(action);
  if (finished_ || std::holds_alternative<Idle>(action)) {
    answer_flushes({Step::retry_later}, {});
  } else if (std::holds_alternative<Send>(action) && schedule_.is_retrying()) {
    ++stats_.total_retries;
  } else if (std::holds_alternative<Send>(action)) {
    stats_.state = WriterState::sending;
  }
  return action;
}

void BatchWriter::attempt() {
  const Settings settings = config();
  Ending ending;
  Settlement progress;
  try {
    if (lease_batch(*settings)) {
      ending = send_batch(*settings);
      progress = delivery_->take_settlement(batch_.end);
      keep_dead_letters(progress.refusals, *settings);
      if (progress.end > batch_.first + settled_lines_) with_.queue.commit(progress.end);
    }
  } catch (const std::system_error& error) {
    // Nothing was committed, so the next attempt starts the batch afresh.
    ending = {Step::retry_later, Answer{.outcome = Outcome::unavailable, .message = error.what()}};
    progress = {};
    delivery_.reset();
  }

  std::unique_lock lock(mutex_);
  const WriterState before = stats_.state;
  record(ending, progress);
  answer_flushes(ending, progress);
  lock.unlock();
  tell(ending, before, *settings);
}

bool BatchWriter::lease_batch(const DatabaseConfig& config) {
  const LineNumber tail = with_.queue.backlog().tail;
  const LineNumber from = batch_.first + settled_lines_;
  if (delivery_ && with_.queue.take_again(batch_, from, with_.wall_now())) return true;

  const LineNumber to = totals_ ? batch_.end : tail;
  delivery_.reset();
  settled_lines_ = 0;
  with_.queue.take(batch_, to, {config.flush.max_lines(), config.max_batch_bytes}, with_.wall_now());
  if (totals_ && batch_.first != from) totals_->flawless = false;
  if (batch_.lines() == 0) return false;
  if (!totals_) totals_ = Totals{};
  lines_ = BatchLines(batch_);
  delivery_.emplace(LineSet({batch_.first, batch_.end}), server_);
  return true;
}

BatchWriter::Ending BatchWriter::send_batch(const DatabaseConfig& config) {
  Ending ending{Step::send};
  bool out_of_time = false;
  bool has_retry_left = true;
  while (ending.step == Step::send) {
    const Instant start = with_.now();
    const std::string_view body = delivery_->request(lines_);
    Answer answer = with_.upstream.write(body.empty() ? with_.queue.newest_line() : body, config);
    ending.step = delivery_->answered(answer, with_.now() - start, lines_);

    const std::scoped_lock lock(mutex_);
    stats_.request_seconds.add(std::chrono::duration<double>(with_.now() - start).count());
    if (answer.outcome == Outcome::written) {
      stats_.last_success = with_.wall_now();
    } else {
      stats_.last_error = {with_.wall_now(), answer.status, answer.message};
      ending.failure = std::move(answer);
    }
    has_retry_left = schedule_.has_retry_left();
    out_of_time = deadline_ && with_.now() >= *deadline_;
    if (out_of_time && ending.step == Step::send) ending.step = Step::retry_later;
  }

  if (ending.step == Step::retry_later && !out_of_time) {
    ending.cost = Schedule::Cost::one_retry;
    if (has_retry_left) return ending;
    delivery_->give_up(Reason::retries_exhausted, *ending.failure);
    ending.step = Step::done;
  } else if (ending.step == Step::misconfigured && !config.hold_when_misconfigured) {
    delivery_->give_up(Reason::rejected, *ending.failure);
    ending.step = Step::done;
  }
  return ending;
}

void BatchWriter::keep_dead_letters(std::span<const Refusal> refusals, const DatabaseConfig& config) {
  std::vector<DeadLetter> letters;
  for (const Refusal& refusal : refusals) {
    const auto kind = refusal.unsure_count ? DeadLetter::Kind::unsure : DeadLetter::Kind::refused;
    for (const std::string_view line : lines_.split(refusal.lines)) {
      letters.push_back(
          {reason_names[refusal.reason], refusal.detail, line.substr(0, line.size() - 1), kind});
    }
  }
  if (letters.empty()) return;
  try {
    with_.dead_letters.add(letters, with_.wall_now(), config.dead_letter_bytes);
  } catch (const std::system_error& error) {
    // Once the spool is stuck too, only delivering can make room, and refused lines must not prevent that.
    if (!with_.queue.stats(with_.wall_now()).spool_full) throw;
    with_.dead_letters.count_evicted(letters.size());
    spdlog::error("{}: lost {}: {}", config.name, counted(letters.size(), "dead letter"), error.what());
  }
}

void BatchWriter::record(const Ending& ending, const Settlement& progress) {
  with_.queue.settle(progress, lines_);
  if (delivery_) {
    const LineNumber from = batch_.first + std::exchange(settled_lines_, progress.end - batch_.first);
    totals_->lines += progress.end - from;
    totals_->bytes += lines_.bytes_before(progress.end) - lines_.bytes_before(from);
    totals_->flawless = totals_->flawless && progress.refusals.empty();
  }

  if (ending.step != Step::done) {
    schedule_.attempt_failed(with_.now(), ending.failure ? ending.failure->retry_after : 0ms, ending.cost);
    stats_.state = ending.step == Step::misconfigured ? WriterState::misconfigured : WriterState::retrying;
    if (!delivery_) stats_.last_error = {with_.wall_now(), 0, ending.failure->message};
    return;
  }
  if (const std::optional<Totals> totals = std::exchange(totals_, std::nullopt)) {
    ++(totals->flawless ? stats_.total_writes : stats_.total_errors);
    stats_.total_bytes += totals->flawless ? totals->bytes : 0;
    stats_.batch_lines.add(static_cast<double>(totals->lines));
  }
  schedule_.batch_ended();
  stats_.state = WriterState::idle;
  delivery_.reset();
}

void BatchWriter::answer_flushes(const Ending& ending, const Settlement& progress) {
  if (flushes_.empty()) return;
  const LineNumber head = with_.queue.backlog().head;
  std::erase_if(flushes_, [&](Flush& flush) {
    if (!progress.refusals.empty()) {
      flush.result = {FlushResult::Kind::failed, progress.refusals.front().detail};
    }
    if (head < flush.end) {
      if (ending.step == Step::done) return false;
      flush.result = {batch_.end < flush.end ? FlushResult::Kind::blocked : FlushResult::Kind::failed,
                      ending.failure ? describe(*ending.failure) : std::string(no_more_attempts)};
    }
    flush.callback(flush.result);
    return true;
  });
}

void BatchWriter::tell(const Ending& ending, WriterState before, const DatabaseConfig& config) {
  if (ending.step == Step::done) {
    if (before != WriterState::sending && !ending.failure && std::exchange(complained_, false)) {
      spdlog::info("{}: delivering again", config.name);
    }
    return;
  }
  const bool misconfigured = ending.step == Step::misconfigured;
  const bool is_news = misconfigured && before != WriterState::misconfigured;
  if (!ending.failure || (!complaints_.allows(with_.now()) && !is_news)) return;
  complained_ = true;
  spdlog::log(misconfigured ? spdlog::level::err : spdlog::level::warn, "{}: {}; {} waiting. {}", config.name,
              describe(*ending.failure), counted(with_.queue.backlog().lines, "line"),
              misconfigured ? advice(*ending.failure, config) : "Retrying.");
}

void BatchWriter::rest() {
  if (!delivery_) batch_.text = {};
  with_.upstream.rest();
  with_.queue.log().trim(256_KiB);  // Less is not worth a new file for each line of a trickle.
}

void BatchWriter::configure(Settings config) {
  const std::scoped_lock lock(mutex_);
  const bool moved = config->connection.urls != config_->connection.urls;
  config_ = std::move(config);
  schedule_.set_policy(config_->flush, with_.now());
  if (stats_.state == WriterState::misconfigured || moved) {
    schedule_.cut_delay_short();  // This may be the cure.
  }
}

BatchWriter::Settings BatchWriter::config() const {
  const std::scoped_lock lock(mutex_);
  return config_;
}

void BatchWriter::set_paused(bool paused) {
  const std::scoped_lock lock(mutex_);
  paused_ = paused;
}

void BatchWriter::flush(std::function<void(const FlushResult&)> callback) {
  const std::scoped_lock lock(mutex_);
  const Queue::Backlog backlog = with_.queue.backlog();
  if (backlog.lines == 0) return callback({});
  if (finished_) return callback({FlushResult::Kind::blocked, std::string(no_more_attempts)});
  flushes_.push_back({backlog.tail, {}, std::move(callback)});
  schedule_.cut_delay_short();
}

void BatchWriter::stop(Instant deadline) {
  with_.upstream.set_last_moment(deadline);
  const std::scoped_lock lock(mutex_);
  deadline_ = deadline;
  schedule_.stop(deadline, config_->spool.ephemeral);
}

DatabaseStats BatchWriter::stats() const {
  const std::scoped_lock lock(mutex_);
  const DeadLetters::Counts dead = with_.dead_letters.counts();
  return {with_.queue.stats(with_.wall_now()), stats_, dead.lines, dead.evicted, dead.unsure, dead.invalid};
}

}  // namespace spillway
