// What a BatchWriter makes of the results of its actions. Choosing the next one is in batch_writer.cpp.

#include <cassert>

#include "writer/batch_writer.hpp"

namespace spillway {

void BatchWriter::loaded(std::shared_ptr<BatchLines> text, std::optional<Footprint> footprint,
                         const Situation& situation) {
  const LineRange lines = text->range();
  lanes_.loaded(loading_.lane, lines, situation.now);
  const bool is_head = loading_.lane == Lane::head;
  const HeadTurn turn = is_head ? std::exchange(head_turn_, HeadTurn::not_due) : HeadTurn::not_due;
  if (lines.empty()) return;
  bytes_per_line_ = std::max<std::size_t>(text->all().size() / lines.size(), 1);

  Batch batch{.lines = lines,
              .total_lines = lines.size(),
              .total_bytes = text->all().size(),
              .footprint = std::move(footprint)};
  const bool is_retry = is_head && !batches_.empty() && batches_.oldest().lines.end == loading_.lines.end;
  if (is_retry) batch = batches_.remove(loading_.lines.end);
  if (std::exchange(batch.lines, lines) != lines) {
    batch.lost_no_line = false;  // Some of its lines were lost while it waited.
    batch.start_afresh();
  }
  batch.lane = loading_.lane;
  batch.state = State::ready;
  batch.text = std::move(text);

  // A Delivery keeps the text until the answer has come. When other databases wait for memory, the head
  // therefore tries a best effort first.
  const bool needs_delivery =
      is_head && (is_retry || turn == HeadTurn::due_with_delivery || !situation.memory_is_short);
  if (needs_delivery && !batch.delivery) batch.delivery.emplace(batch.to_send.among(*batch.text), server_);
  Batch& added = batches_.add(std::move(batch));
  if (added.delivery && added.delivery->is_done()) end_attempt(added, {});
}

void BatchWriter::footprint_read(LineRange lines, std::optional<Footprint> footprint) {
  batches_.footprint_read(lines.end, std::move(footprint));
}

void BatchWriter::control_read(std::string line) {
  Batch& head = batches_.oldest();
  // If the newest line is damaged, one of the batch has to do.
  head.delivery->set_newest_line(line.empty() ? std::string((*head.text)[head.lines.end - 1])
                                              : std::move(line));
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
  const bool was_cut_off = answer.status == 0 && is_out_of_time(situation.now);
  if (was_cut_off || answer.may_have_stored_lines()) {
    maybe_stored_ = maybe_stored_.without(LineSet({0, situation.backlog.head}));
    maybe_stored_.merge(LineSet(batch.lines));
  }
  lanes_.answered(batch, answer.outcome, batch.request_bytes / bytes_per_line_, view(situation));
  if (batch.is_best_effort()) {
    best_effort_answered(batch, answer);
  } else {
    head_answered(batch, answer, situation.now);
  }
}

void BatchWriter::head_answered(Batch& head, const Answer& answer, Instant now) {
  Delivery& delivery = *head.delivery;
  const Step step = delivery.answered(answer, now - head.sent_at, *head.text);
  if (step == Step::send) {
    batches_.set_state(head, State::ready);
  } else if (step == Step::retry_later && !is_out_of_time(now)) {
    if (!schedule_.has_retry_left()) delivery.give_up(Reason::retries_exhausted, answer);
    end_attempt(head, {step, answer, Schedule::Cost::one_retry});
  } else {
    if (step == Step::misconfigured && !config_->hold_when_misconfigured) {
      delivery.give_up(Reason::rejected, answer);
    }
    end_attempt(head, {step, answer});
  }
}

void BatchWriter::best_effort_answered(Batch& batch, const Answer& answer) {
  if (answer.outcome == Outcome::written) {
    batches_.set_state(batch, State::stored);
    server_.request_size.written(batch.request_bytes, batch.answered_at - batch.sent_at);
    return batches_.merge_with_previous(batch.lines.end, limits());
  }
  const bool was_head = batch.lines.first <= settled_end_;
  if (was_head && answer.status != 0 && answer.may_pass()) {
    back_off({Step::retry_later, answer}, batch.lines.end, batch.answered_at);
  } else if (was_head) {
    head_turn_ = HeadTurn::due_with_delivery;
  }
  release(batches_.remove(batch.lines.end).lines);
}

void BatchWriter::end_attempt(Batch& head, AttemptResult result) {
  batches_.set_state(head, State::answered);
  result.settlement =
      head.is_best_effort() ? Settlement{head.lines.end} : head.delivery->take_settlement(head.lines.end);
  attempt_result_ = std::move(result);
}

void BatchWriter::settled(Instant now) {
  Batch& head = batches_.oldest();
  settled_end_ = attempt_result_->settlement.end;
  batches_.settle_before(head, settled_end_);
  head.lost_no_line = head.lost_no_line && attempt_result_->settlement.refusals.empty();
  if (!head.lines.empty()) {
    schedule_.made_progress();
    return wait_for_retry(now);
  }
  attempt_result_.reset();
  finish_oldest_batch();
  schedule_.batch_ended();
  stats_.state = batches_.empty() ? WriterState::idle : WriterState::sending;
}

void BatchWriter::load_failed(const Answer& failure, Instant now) {
  if (loading_.lane != Lane::head) return lanes_.loaded(loading_.lane, loading_.lines, now);
  head_turn_ = HeadTurn::not_due;
  back_off({Step::retry_later, failure}, loading_.lines.end, now);
}

// Nothing was committed, so the next attempt starts the batch afresh.
void BatchWriter::settle_failed(const Answer& failure, Instant now) {
  Batch& head = batches_.oldest();
  head.start_afresh();
  head.stored_earlier.merge(attempt_result_->settlement.delivered_from(head.lines.first));
  attempt_result_ = {Step::retry_later, failure};
  wait_for_retry(now);
}

void BatchWriter::wait_for_retry(Instant now) {
  Batch& head = batches_.oldest();
  batches_.set_state(head, State::waiting);
  head.text.reset();
  release(head.lines);
  back_off(*std::exchange(attempt_result_, std::nullopt), head.lines.end, now);
}

void BatchWriter::back_off(const AttemptResult& result, LineNumber batch_end, Instant now) {
  if (purge_) return;  // There will be no retry, and those who wait will hear of the purge instead.
  const bool misconfigured = result.step == Step::misconfigured;
  schedule_.attempt_failed(now, result.failure.retry_after, result.cost);
  stats_.state = misconfigured ? WriterState::misconfigured : WriterState::retrying;
  queued_actions_.emplace_back(action::ReportFailure{result.failure, batch_end, misconfigured});
}

void BatchWriter::finish_oldest_batch() {
  const Batch batch = batches_.remove(batches_.oldest().lines.end);
  ++(batch.lost_no_line ? stats_.total_writes : stats_.total_errors);
  stats_.total_bytes += batch.lost_no_line ? batch.total_bytes : 0;
  stats_.batch_lines.add(static_cast<double>(batch.total_lines));
}

void BatchWriter::release(LineRange lines) {
  unheld_lines_were_sent_ = true;
  queued_actions_.emplace_back(action::Release{LineSet(lines)});
}

}  // namespace spillway
