#pragma once

#include "writer/actions.hpp"
#include "writer/schedule.hpp"
#include "writer/stats.hpp"

namespace spillway {

// Moves one database's lines from its queue to its server: event in, action out. It has no clock, lock or
// I/O; a Sender carries the actions out.
//
// Only the *head*, the batch with the oldest pending line, retries, deals with refusals and settles lines.
// Other batches are sent *ahead* of it, as a best effort. If the server stores one, the head later steps over
// it, and sends again only what older lines may have overwritten. If not, its lines are left for the head.
class BatchWriter {
 public:
  using Settings = std::shared_ptr<const DatabaseConfig>;

  BatchWriter(Settings config, Instant now, Random random);

  struct Situation {
    Instant now;
    Queue::Backlog backlog;
    bool has_buffer = false;
    bool memory_is_short = false;
    bool worker_is_busy = false;  // With an action of this writer.
  };
  // Ask again after each event, until the action is GetBuffer, Wait or Finish.
  action::Any next(const Situation& situation);

  void loaded(std::shared_ptr<BatchLines> text, std::optional<Footprint> footprint,
              const Situation& situation);
  void footprint_read(LineRange lines, std::optional<Footprint> footprint);
  void control_read(std::string line);
  void settled(Instant now);
  void purged();
  void load_failed(const Answer& failure, Instant now);
  void settle_failed(const Answer& failure, Instant now);
  void uploading(LineNumber batch_end, double share_per_second);
  void answered(LineNumber batch_end, const Answer& answer, const Situation& situation);

  void configure(Settings config, Instant now);
  const Settings& config() const { return config_; }
  // No new attempt starts until it is configured again.
  void pause() { paused_ = true; }
  bool is_paused() const { return paused_; }
  void cut_delay_short() { schedule_.cut_delay_short(); }
  void stop(Instant deadline);
  // When the requests in flight are to be cancelled, for the sake of a stop or a purge.
  Instant cutoff() const;

  // Drops the lines before `end`, once the requests in flight have ended. One at a time.
  void begin_purge(LineNumber end, Instant deadline);
  bool is_purging() const { return purge_.has_value(); }
  Purge plan_purge(LineNumber end) const;

  WriterStats stats() const;
  std::vector<SentAhead> sent_ahead() const { return batches_.sent_ahead(); }
  // Takes over a batch that the last run sent ahead. Call it before anything else, with the lines held.
  void restore(const SentAhead& sent, const Queue::Backlog& backlog);

 private:
  using Lane = Batch::Lane;
  using State = Batch::State;
  using Step = Delivery::Step;

  // How the head's attempt came out.
  struct AttemptResult {
    Delivery::Step step = Delivery::Step::done;
    Answer failure;
    Schedule::Cost cost = Schedule::Cost::free;
    Settlement settlement;
  };

  action::Any take_queued_action();
  std::optional<action::Any> next_request(const Situation& situation);
  void notice_lost_lines(const Queue::Backlog& backlog);
  std::optional<action::Any> next_settlement(const Situation& situation);
  action::Any next_load(const Situation& situation);
  void begin_attempt(const Batch* head);
  action::Any wind_down() const;
  action::Any next_while_purging() const;
  action::Any load(Lanes::Choice choice, const Situation& situation);

  void head_answered(Batch& head, const Answer& answer, Instant now);
  void best_effort_answered(Batch& batch, const Answer& answer);
  void end_attempt(Batch& head, AttemptResult result);
  void wait_for_retry(Instant now);
  void back_off(const AttemptResult& result, LineNumber batch_end, Instant now);
  void finish_oldest_batch();
  void release(LineRange lines);

  Batch* find_head(const Queue::Backlog& backlog);
  BatchLimits limits() const;
  Lanes::View view(const Situation& situation) const;
  bool is_out_of_time(Instant now) const { return now >= cutoff(); }
  // VictoriaMetrics keeps every copy of a point, so there is no order to keep, and a repeat would do harm.
  bool keeps_order() const { return config_->connection.api != Api::victoriametrics; }

  Settings config_;
  Schedule schedule_;
  Lanes lanes_;
  Batches batches_;
  ServerKnowledge server_;
  std::size_t bytes_per_line_ = 1;  // In the last batch.
  WriterStats stats_;

  enum class HeadTurn {
    not_due,
    due,
    due_with_delivery,  // A best-effort request has failed, so the next must be able to deal with the answer.
  };
  HeadTurn head_turn_ = HeadTurn::not_due;
  bool paused_ = false;
  std::optional<Instant> stop_deadline_;
  struct PendingPurge {
    LineNumber end;
    Instant deadline;
  };
  std::optional<PendingPurge> purge_;
  LineSet maybe_stored_;  // As in Purge.

  action::Load loading_;  // The latest.
  std::optional<AttemptResult> attempt_result_;
  std::vector<action::Any> queued_actions_;  // Releases and reports that are yet to be handed out.

  LineNumber settled_end_ = 0;
  // Lines whose request failed are released, and may then expire. The server may have stored them all the
  // same, over newer values that were sent ahead. Once they are gone nobody can tell which, so all go again.
  bool unheld_lines_were_sent_ = false;
};

}  // namespace spillway
