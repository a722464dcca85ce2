#include "writer/batch_writer.hpp"

#include <cassert>

namespace spillway {
namespace {

using Lane = Batch::Lane;
using State = Batch::State;
using Step = Delivery::Step;

}  // namespace

BatchWriter::BatchWriter(Settings config, Instant now, Random random)
    : config_(std::move(config)), schedule_(config_->flush, now, random), lanes_(*config_) {}

action::Any BatchWriter::next(const Situation& situation) {
  std::optional<action::Any> action;
  if (notices_.empty()) action = next_request(situation);
  if (notices_.empty() && !action && !awaits_worker_) {
    notice_lost_lines(situation.backlog);
    action = next_settlement(situation);
    if (notices_.empty() && !action) action = next_load(situation);
  }
  if (action || notices_.empty()) return std::move(action).value_or(action::Wait{});
  action = std::move(notices_.front());
  notices_.erase(notices_.begin());
  return *std::move(action);
}

std::optional<action::Any> BatchWriter::next_request(const Situation& situation) {
  Batch* const batch = batches_.find(State::ready);
  if (batch == nullptr) return std::nullopt;
  if (is_out_of_time(situation.now)) {
    const Answer too_late{.outcome = Outcome::unavailable, .message = "spillway is stopping"};
    batch->delivery ? end_attempt(*batch, {Step::retry_later, too_late})
                    : best_effort_answered(*batch, too_late);
    return std::nullopt;
  }

  action::Post post{batch->lines.end, batch->text->all(), batch->text, !batch->delivery};
  if (!batch->delivery) {
    batch->text.reset();
    batch->resend_only.emplace();
    server_.taken_line.clear();  // As a control, it could overwrite a newer value in this batch.
  } else if (!batch->delivery->next_is_control()) {
    post.body = batch->delivery->request(*batch->text);
  } else {
    if (batches_.end() > batch->lines.end) server_.taken_line.clear();
    if (control_.empty()) control_ = batch->delivery->request(*batch->text);
    if (control_.empty()) {
      if (std::exchange(awaits_worker_, true)) return std::nullopt;
      return action::ReadControl{situation.backlog.tail - 1};
    }
    const auto line = std::make_shared<std::string>(std::exchange(control_, {}));
    post.body = *line;
    post.owner = line;
  }
  batch->state = State::in_flight;
  batch->sent_at = situation.now;
  batch->request_bytes = post.body.size();
  lanes_.sent(*batch, situation.now);
  return post;
}

void BatchWriter::notice_lost_lines(const Queue::Backlog& backlog) {
  if (backlog.head > settled_end_ && std::exchange(unheld_lines_were_sent_, false) && keeps_order()) {
    batches_.distrust_all();
  }
  settled_end_ = backlog.head;
  if (!batches_.empty() && batches_.oldest().lines.end <= backlog.head) {
    assert(batches_.oldest().state == State::waiting);
    batches_.oldest().flawless = false;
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
  if (head != nullptr && head->state == State::taken) {
    server_.taken_line.clear();
    if (head->is_delivered()) {
      end_attempt(*head, {});
    } else {
      head->state = State::waiting;
      head_turn_ = HeadTurn::due_with_care;
      release(head->lines);
    }
  }
  if (head == nullptr || head->state != State::answered) return std::nullopt;
  if (ending_->settlement.end == head->lines.first) {
    wait_for_retry(situation.now);
    return std::nullopt;
  }

  awaits_worker_ = true;
  if (keeps_order()) {
    if (const std::optional<LineRange> lines = batches_.next_survey()) return action::Survey{*lines};
    batches_.compare_with_oldest();
  }
  return action::Settle{ending_->settlement, head->text};
}

action::Any BatchWriter::next_load(const Situation& situation) {
  const Queue::Backlog& backlog = situation.backlog;
  if (paused_ || is_out_of_time(situation.now)) return wind_down();

  const Batch* const head = find_head(backlog);
  const bool head_is_busy = head != nullptr && head->state != State::waiting;
  Instant timer = Instant::max();
  if (!head_is_busy && head_turn_ == HeadTurn::not_due) {
    const Schedule::Verdict verdict =
        schedule_.next(situation.now, {backlog.lines, backlog.urgent || !batches_.empty()});
    if (std::holds_alternative<Schedule::Finished>(verdict)) return wind_down();
    if (const auto* wait = std::get_if<Schedule::WaitUntil>(&verdict)) timer = wait->time;
    if (std::holds_alternative<Schedule::Send>(verdict)) {
      head_turn_ = schedule_.is_retrying() ? HeadTurn::due_with_care : HeadTurn::due;
      if (schedule_.is_retrying() && head != nullptr) ++stats_.total_retries;
      if (!schedule_.is_retrying()) stats_.state = WriterState::sending;
    }
  }

  Lanes::Head standing = head_is_busy ? Lanes::Head::busy : Lanes::Head::not_due;
  if (schedule_.is_retrying()) standing = Lanes::Head::failing;
  if (head_turn_ != HeadTurn::not_due && !head_is_busy) standing = Lanes::Head::due;
  auto choice = lanes_.choose(view(situation), standing);
  if (const auto* lines = std::get_if<Lanes::Choice>(&choice)) return load(*lines, situation);
  std::get<action::Wait>(choice).time = std::min(std::get<action::Wait>(choice).time, timer);
  return std::get<action::Wait>(choice);
}

// No new request may start.
action::Any BatchWriter::wind_down() const {
  if (deadline_ && lanes_.in_flight() == 0) return action::Finish{};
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
  awaits_worker_ = true;
  return loading_ = load;
}

void BatchWriter::loaded(std::shared_ptr<BatchLines> text, std::optional<Footprint> footprint,
                         const Situation& situation) {
  awaits_worker_ = false;
  const LineRange lines = text->range();
  lanes_.taken(loading_.lane, lines, situation.now);
  const bool is_head = loading_.lane == Lane::head;
  const HeadTurn turn = is_head ? std::exchange(head_turn_, HeadTurn::not_due) : HeadTurn::not_due;
  if (lines.empty()) return;
  bytes_per_line_ = std::max<std::size_t>(text->all().size() / lines.size(), 1);

  Batch batch{.lines = lines,
              .total_lines = lines.size(),
              .total_bytes = text->all().size(),
              .footprint = std::move(footprint)};
  const bool is_known = is_head && !batches_.empty() && batches_.oldest().lines.end == loading_.lines.end;
  if (is_known) batch = batches_.remove(loading_.lines.end);
  if (std::exchange(batch.lines, lines) != lines) {
    batch.flawless = false;  // Some of its lines were lost while it waited.
    batch.delivery.reset();
  }
  batch.lane = loading_.lane;
  batch.state = State::ready;
  batch.text = std::move(text);

  // A request that keeps its text until the answer would make others wait for memory.
  const bool needs_care =
      is_head && (is_known || turn == HeadTurn::due_with_care || !situation.memory_is_short);
  if (needs_care && !batch.delivery) batch.delivery.emplace(batch.lines_to_send(), server_);
  Batch& added = batches_.add(std::move(batch));
  if (added.delivery && added.delivery->is_done()) end_attempt(added, {});
}

void BatchWriter::surveyed(LineRange lines, std::optional<Footprint> footprint) {
  awaits_worker_ = false;
  batches_.surveyed(lines.end, std::move(footprint));
}

void BatchWriter::control_read(std::string line) {
  awaits_worker_ = false;
  control_ = std::move(line);
  // The newest line is damaged, so one of the batch has to do.
  if (Batch& head = batches_.oldest(); control_.empty()) control_ = (*head.text)[head.lines.end - 1];
}

void BatchWriter::uploading(LineNumber batch_end, double share_per_second) {
  const double bytes_per_second =
      share_per_second * static_cast<double>(batches_.at(batch_end).request_bytes);
  server_.request_size.link_carries(bytes_per_second);
  lanes_.uploading(bytes_per_second / static_cast<double>(bytes_per_line_));
}

void BatchWriter::answered(LineNumber batch_end, const Answer& answer, const Situation& situation) {
  Batch& batch = batches_.at(batch_end);
  assert(batch.state == State::in_flight);
  batch.answered_at = situation.now;
  lanes_.answered(batch, answer.outcome, batch.request_bytes / bytes_per_line_, view(situation));
  batch.delivery ? head_answered(batch, answer, situation.now) : best_effort_answered(batch, answer);
}

void BatchWriter::head_answered(Batch& head, const Answer& answer, Instant now) {
  Delivery& delivery = *head.delivery;
  const Step step = delivery.answered(answer, now - head.sent_at, *head.text);
  if (step == Step::send) {
    head.state = State::ready;
  } else if (step == Step::retry_later && !is_out_of_time(now)) {
    if (!schedule_.has_retry_left()) delivery.give_up(Reason::retries_exhausted, answer);
    end_attempt(head, {step, answer, Schedule::Cost::one_retry});
  } else {
    if (step == Step::misconfigured && !config_->hold_when_misconfigured)
      delivery.give_up(Reason::rejected, answer);
    end_attempt(head, {step, answer});
  }
}

void BatchWriter::best_effort_answered(Batch& batch, const Answer& answer) {
  if (answer.outcome == Outcome::written) {
    batch.state = State::taken;
    server_.request_size.written(batch.request_bytes, batch.answered_at - batch.sent_at);
    return batches_.merge_with_previous(batch.lines.end, limits());
  }
  if (batch.lines.first <= settled_end_) head_turn_ = HeadTurn::due_with_care;
  release(batches_.remove(batch.lines.end).lines);
}

void BatchWriter::end_attempt(Batch& head, Ending ending) {
  head.state = State::answered;
  ending.settlement =
      head.delivery ? head.delivery->take_settlement(head.lines.end) : Settlement{head.lines.end};
  ending_ = std::move(ending);
}

void BatchWriter::settled(Instant now) {
  awaits_worker_ = false;
  Batch& head = batches_.oldest();
  settled_end_ = head.lines.first = ending_->settlement.end;
  head.flawless = head.flawless && ending_->settlement.refusals.empty();
  if (!head.lines.empty()) {
    schedule_.made_progress();
    return wait_for_retry(now);
  }
  ending_.reset();
  finish_oldest_batch();
  schedule_.batch_ended();
  stats_.state = batches_.empty() ? WriterState::idle : WriterState::sending;
}

void BatchWriter::load_failed(const Answer& failure, Instant now) {
  awaits_worker_ = false;
  if (loading_.lane != Lane::head) return lanes_.taken(loading_.lane, loading_.lines, now);
  head_turn_ = HeadTurn::not_due;
  back_off({Step::retry_later, failure}, loading_.lines.end, now);
}

// Nothing was committed, so the next attempt starts the batch afresh.
void BatchWriter::settle_failed(const Answer& failure, Instant now) {
  awaits_worker_ = false;
  batches_.oldest().delivery.reset();
  ending_ = {Step::retry_later, failure};
  wait_for_retry(now);
}

void BatchWriter::wait_for_retry(Instant now) {
  Batch& head = batches_.oldest();
  head.state = State::waiting;
  head.text.reset();
  release(head.lines);
  back_off(*std::exchange(ending_, std::nullopt), head.lines.end, now);
}

void BatchWriter::back_off(const Ending& ending, LineNumber batch_end, Instant now) {
  const bool misconfigured = ending.step == Step::misconfigured;
  schedule_.attempt_failed(now, ending.failure.retry_after, ending.cost);
  stats_.state = misconfigured ? WriterState::misconfigured : WriterState::retrying;
  notices_.emplace_back(action::ReportFailure{ending.failure, batch_end, misconfigured});
}

void BatchWriter::finish_oldest_batch() {
  const Batch batch = batches_.remove(batches_.oldest().lines.end);
  ++(batch.flawless ? stats_.total_writes : stats_.total_errors);
  stats_.total_bytes += batch.flawless ? batch.total_bytes : 0;
  stats_.batch_lines.add(static_cast<double>(batch.total_lines));
}

void BatchWriter::release(LineRange lines) {
  unheld_lines_were_sent_ = true;
  notices_.emplace_back(action::Release{LineSet(lines)});
}

void BatchWriter::configure(Settings config, Instant now) {
  const bool has_moved = config->connection.urls != config_->connection.urls;
  config_ = std::move(config);
  paused_ = false;
  schedule_.set_policy(config_->flush, now);
  lanes_.configure(*config_);
  if (stats_.state == WriterState::misconfigured || has_moved)
    schedule_.cut_delay_short();  // This may be the cure.
}

void BatchWriter::stop(Instant deadline) {
  deadline_ = deadline;
  schedule_.stop(deadline, config_->spool.ephemeral);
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
  return {config_->flush.max_lines(), std::min(config_->max_batch_bytes, server_.request_size.limit())};
}

Lanes::View BatchWriter::view(const Situation& situation) const {
  const std::uint64_t full =
      std::min<std::uint64_t>(limits().max_lines, limits().max_bytes / bytes_per_line_);
  return {situation.now, situation.backlog, batches_, std::max<std::uint64_t>(full, 1)};
}

}  // namespace spillway
