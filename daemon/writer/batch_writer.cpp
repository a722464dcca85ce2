#include "writer/batch_writer.hpp"

#include <cassert>

namespace spillway {

BatchWriter::BatchWriter(Settings config, Instant now, Random random)
    : config_(std::move(config)), schedule_(config_->flush, now, random), lanes_(*config_) {
  server_.request_size.configure(config_->max_batch_bytes);
}

action::Any BatchWriter::next(const Situation& situation) {
  // Each step may queue actions instead of returning one, and those go before any later step.
  if (!queued_actions_.empty()) return take_queued_action();
  if (std::optional<action::Any> request = next_request(situation)) return *std::move(request);
  if (!queued_actions_.empty()) return take_queued_action();

  // All other steps lead to a job for a worker.
  if (situation.worker_is_busy) return action::Wait{};
  notice_lost_lines(situation.backlog);
  if (std::optional<action::Any> settlement = next_settlement(situation)) return *std::move(settlement);
  if (!queued_actions_.empty()) return take_queued_action();
  return next_load(situation);
}

action::Any BatchWriter::take_queued_action() {
  action::Any action = std::move(queued_actions_.front());
  queued_actions_.erase(queued_actions_.begin());
  return action;
}

std::optional<action::Any> BatchWriter::next_request(const Situation& situation) {
  Batch* const batch = batches_.first_ready();
  if (batch == nullptr) return std::nullopt;
  if (is_out_of_time(situation.now)) {
    const Answer too_late{.outcome = Outcome::unavailable, .message = "spillway is stopping"};
    if (batch->is_best_effort()) {
      best_effort_answered(*batch, too_late);
    } else {
      end_attempt(*batch, {Step::retry_later, too_late});
    }
    return std::nullopt;
  }

  action::Post post{batch->lines.end, batch->text->all(), batch->text, batch->is_best_effort()};
  if (batch->is_best_effort()) {
    batch->text.reset();
    batch->to_send = LinesToSend::none();
    server_.good_line.clear();  // As a control, it could overwrite a newer value in this batch.
  } else {
    if (batches_.end() > batch->lines.end) server_.good_line.clear();  // The same, for later batches.
    post.body = batch->delivery->request(*batch->text);
    if (post.body.empty()) {
      if (situation.worker_is_busy) return std::nullopt;
      return action::ReadControl{situation.backlog.tail - 1};
    }
  }
  batches_.set_state(*batch, State::in_flight);
  batch->sent_at = situation.now;
  batch->request_bytes = post.body.size();
  lanes_.sent(*batch, situation.now);
  return post;
}

void BatchWriter::notice_lost_lines(const Queue::Backlog& backlog) {
  if (backlog.head > settled_end_ && std::exchange(unheld_lines_were_sent_, false) && keeps_order()) {
    batches_.send_all_again();
  }
  settled_end_ = backlog.head;
  if (!batches_.empty() && batches_.oldest().lines.end <= backlog.head) {
    assert(batches_.oldest().state == State::waiting);
    batches_.oldest().lost_no_line = false;
    finish_oldest_batch();
    schedule_.batch_ended();
  }
  if (backlog.lines == 0) {
    schedule_.batch_ended();
    head_turn_ = HeadTurn::not_due;
    stats_.state = WriterState::idle;
  }
}

std::optional<action::Any> BatchWriter::next_settlement(const Situation& situation) {
  Batch* const head = find_head(situation.backlog);
  if (head != nullptr && head->state == State::stored) {
    server_.good_line.clear();
    if (head->is_delivered()) {
      end_attempt(*head, {});
    } else {
      head->start_afresh();
      batches_.set_state(*head, State::waiting);
      head_turn_ = HeadTurn::due_with_delivery;
      release(head->lines);
    }
  }
  if (head == nullptr || head->state != State::answered) return std::nullopt;
  if (attempt_result_->settlement.end == head->lines.first) {
    wait_for_retry(situation.now);
    return std::nullopt;
  }

  if (keeps_order()) {
    if (const std::optional<LineRange> lines = batches_.compare_with_oldest()) {
      return action::ReadFootprint{*lines};
    }
  }
  return action::Settle{attempt_result_->settlement, head->text};
}

action::Any BatchWriter::next_load(const Situation& situation) {
  const Queue::Backlog& backlog = situation.backlog;
  if (purge_) return next_while_purging();
  if (paused_ || is_out_of_time(situation.now)) return wind_down();

  const Batch* const head = find_head(backlog);
  const bool head_is_busy = head != nullptr && head->state != State::waiting;
  Schedule::Verdict verdict = Schedule::Idle{};
  if (!head_is_busy && head_turn_ == HeadTurn::not_due) {
    verdict = schedule_.next(situation.now, {backlog.lines, backlog.urgent || !batches_.empty()});
  }
  if (std::holds_alternative<Schedule::Finished>(verdict)) return wind_down();
  if (std::holds_alternative<Schedule::Send>(verdict)) begin_attempt(head);

  Lanes::Head head_state = head_is_busy ? Lanes::Head::busy : Lanes::Head::not_due;
  if (schedule_.is_retrying()) head_state = Lanes::Head::failing;
  if (head_turn_ != HeadTurn::not_due && !head_is_busy) head_state = Lanes::Head::due;
  const auto choice = lanes_.choose(view(situation), head_state);
  if (const auto* lines = std::get_if<Lanes::Choice>(&choice)) return load(*lines, situation);
  action::Wait wait = std::get<action::Wait>(choice);
  if (const auto* timer = std::get_if<Schedule::WaitUntil>(&verdict)) {
    wait.time = std::min(wait.time, timer->time);
  }
  return wait;
}

void BatchWriter::begin_attempt(const Batch* head) {
  if (schedule_.is_retrying()) {
    head_turn_ = HeadTurn::due_with_delivery;
    stats_.total_retries += head != nullptr ? 1 : 0;
  } else {
    head_turn_ = HeadTurn::due;
    stats_.state = WriterState::sending;
  }
}

// No new request may start.
action::Any BatchWriter::wind_down() const {
  if (stop_deadline_ && lanes_.in_flight() == 0) return action::Finish{};
  return action::Wait{};
}

action::Any BatchWriter::load(Lanes::Choice choice, const Situation& situation) {
  const Queue::Backlog& backlog = situation.backlog;
  action::Load load{choice.lane, choice.lines, limits(),
                    choice.lane != Lane::head || lanes_.is_sending_ahead()};
  if (choice.lane == Lane::head) {
    const Batch* const head = find_head(backlog);
    load.lines = batches_.first_gap(backlog.head, backlog.tail).first;
    if (head != nullptr) load = {Lane::head, head->lines, {head->lines.size(), SIZE_MAX}};
  }
  if (!situation.has_buffer) {
    return action::GetBuffer{config_->max_batch_bytes,
                             std::min(load.lines.size(), limits().max_lines) * bytes_per_line_};
  }
  loading_ = load;
  return load;
}

void BatchWriter::configure(Settings config, Instant now) {
  const bool has_moved = config->connection.urls != config_->connection.urls;
  config_ = std::move(config);
  paused_ = false;
  schedule_.set_policy(config_->flush, now);
  lanes_.configure(*config_);
  server_.request_size.configure(config_->max_batch_bytes);
  if (stats_.state == WriterState::misconfigured || has_moved) {
    schedule_.cut_delay_short();  // This may be the cure.
  }
}

void BatchWriter::stop(Instant deadline) {
  stop_deadline_ = deadline;
  schedule_.stop(deadline, config_->spool.ephemeral);
}

Instant BatchWriter::cutoff() const {
  return std::min(stop_deadline_.value_or(Instant::max()), purge_ ? purge_->deadline : Instant::max());
}

void BatchWriter::restore(const SentAhead& sent, const Queue::Backlog& backlog) {
  batches_.restore(sent);
  settled_end_ = backlog.head;
  unheld_lines_were_sent_ = true;
}

WriterStats BatchWriter::stats() const {
  WriterStats stats = stats_;
  stats.requests_in_flight = lanes_.in_flight();
  return stats;
}

Batch* BatchWriter::find_head(const Queue::Backlog& backlog) {
  return !batches_.empty() && batches_.oldest().lines.first <= backlog.head ? &batches_.oldest() : nullptr;
}

BatchLimits BatchWriter::limits() const {
  return {config_->flush.max_lines(), server_.request_size.limit()};
}

Lanes::View BatchWriter::view(const Situation& situation) const {
  const std::uint64_t full =
      std::min<std::uint64_t>(limits().max_lines, limits().max_bytes / bytes_per_line_);
  return {situation.now, situation.backlog, batches_, std::max<std::uint64_t>(full, 1)};
}

}  // namespace spillway
