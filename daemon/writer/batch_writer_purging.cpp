// How a BatchWriter drops its backlog. It starts nothing new and lets what is under way come to an end, so
// that every answer is counted. Only then are the lines given up.

#include <cassert>

#include "writer/batch_writer.hpp"

namespace spillway {

void BatchWriter::begin_purge(LineNumber end, Instant deadline) {
  assert(!purge_ && batches_.end() <= end);
  purge_ = {end, deadline};
}

Purge BatchWriter::plan_purge(LineNumber end) const {
  return {end, batches_.stored_lines(), maybe_stored_};
}

action::Any BatchWriter::next_while_purging() const {
  if (lanes_.in_flight() > 0) return action::Wait{};
  return action::Discard{plan_purge(purge_->end)};
}

void BatchWriter::purged() {
  while (!batches_.empty()) {
    Batch& batch = batches_.oldest();
    batch.lost_no_line = batch.lost_no_line && batch.stored_lines().size() == batch.lines.size();
    finish_oldest_batch();
  }
  settled_end_ = std::exchange(purge_, std::nullopt)->end;
  unheld_lines_were_sent_ = false;
  maybe_stored_ = {};
  // The failures so far were those of other lines, so the next lines wait out no retry delay.
  schedule_.batch_ended();
  head_turn_ = HeadTurn::not_due;
  stats_.state = WriterState::idle;
}

}  // namespace spillway
