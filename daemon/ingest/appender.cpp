#include "ingest/appender.hpp"

#include <spdlog/spdlog.h>

#include <cassert>

#include "base/text.hpp"

namespace spillway {
namespace {

// Copying this much costs less than a write of its own.
constexpr std::size_t small_write_bytes = 48_KiB;
// A trickle for which nobody waits wakes the append thread no more often than this.
constexpr Millis gathering_time = 2ms;
constexpr Millis disk_retry_delay = 100ms;

// A caller that waits for the fate of its lines needs them to be a write of their own.
bool is_small(const SpoolWrite& write) {
  const SpoolWrite::Part& part = write.parts.front();
  return write.parts.size() == 1 && !part.on_fate && part.records->bytes() < small_write_bytes;
}

void answer(const std::vector<SpoolWrite::Caller>& callers, const SpoolWrite::Outcome& outcome) {
  for (const SpoolWrite::Caller& caller : callers) caller(outcome);
}

}  // namespace

Appender::Appender(Loop& loop, Executor& append_thread, Signals signals)
    : loop_(loop),
      append_thread_(append_thread),
      signals_(std::move(signals)),
      pool_(loop),
      end_of_turn_(loop, [this] { end_turn(); }),
      end_of_gathering_(loop, [this] { hand_over(); }),
      retry_(loop, [this] { retry_now(); }) {}

void Appender::submit(SpoolWrite write) {
  if (std::ranges::none_of(write.parts, [](const auto& part) { return is_on_disk(*part.database); })) {
    store(write);
    return answer(write.callers, {});
  }
  for (const SpoolWrite::Part& part : write.parts) {
    Pending& pending = pending_[part.database.get()];
    pending.bytes += static_cast<std::int64_t>(part.records->bytes());
    pending.lines += static_cast<std::int64_t>(part.records->lines());
    (write.callers.empty() ? gathered_from_sockets_ : gathered_from_requests_) += part.records->bytes();
  }
  if (is_small(write)) {
    merge(std::move(write));
  } else {
    gather(std::move(write));
  }
  schedule();
}

void Appender::gather(SpoolWrite write) {
  for (const SpoolWrite::Part& part : write.parts) pending_.at(part.database.get()).open = nullptr;
  gathering_.push_back(std::move(write));
}

void Appender::merge(SpoolWrite small) {
  const SpoolWrite::Part& part = small.parts.front();
  SpoolWrite*& open = pending_.at(part.database.get()).open;
  if (open == nullptr || open->callers.empty() != small.callers.empty() ||
      open->parts.front().records->bytes() >= job_bytes - small_write_bytes) {
    open = &gathering_.emplace_back();
    open->parts.push_back({part.database, pool_.take(RecordBuffer::usual_record_bytes)});
  }
  open->parts.front().records->append(*part.records);
  std::ranges::move(small.callers, std::back_inserter(open->callers));
  for (SpoolWrite::Count& count : small.counts) {
    if (!open->counts.empty() && open->counts.back().counters == count.counters) {
      open->counts.back().lines += count.lines;
    } else {
      open->counts.push_back(std::move(count));
    }
  }
}

void Appender::schedule() {
  if (gathering_.empty() || !storing_.empty() || end_of_turn_.is_set()) return;
  const Instant due = last_hand_over_ + gathering_time;
  if (is_pressing() || Clock::now() >= due) {
    end_of_turn_.set_soon();
  } else if (!end_of_gathering_.is_set()) {
    end_of_gathering_.set(due);
  }
}

// A request that comes during a sync has to wait for the next one anyway, so it may as well wait here.
bool Appender::is_pressing() const {
  return (gathered_from_requests_ > 0 && awaited_syncs_ == 0) || gathered_from_requests_ >= job_bytes ||
         streams_must_wait();
}

// While each turn of the loop brings more small requests, they share one wake-up of the append thread.
void Appender::end_turn() {
  const bool more_came =
      std::exchange(gathered_by_last_turn_, gathered_from_requests_) < gathered_from_requests_;
  if (more_came && gathered_from_requests_ < small_write_bytes && !streams_must_wait()) {
    return end_of_turn_.set_soon();
  }
  hand_over();
}

void Appender::hand_over() {
  if (!storing_.empty()) return;
  end_of_turn_.cancel();
  end_of_gathering_.cancel();
  while (!gathering_.empty()) {
    for (const SpoolWrite::Part& part : gathering_.front().parts) {
      pending_.at(part.database.get()).open = nullptr;
    }
    const bool waits_for_retry = retry_.is_set() && goes_to_refusing_disk(gathering_.front());
    std::list<SpoolWrite>& next = waits_for_retry ? refused_ : storing_;
    next.splice(next.end(), gathering_, gathering_.begin());
  }
  gathered_from_sockets_ = gathered_from_requests_ = gathered_by_last_turn_ = 0;
  last_hand_over_ = Clock::now();
  if (!storing_.empty()) {
    append_thread_.post([this] {
      store_in_order(storing_);
      loop_.post([this] { finish(); });
    });
  }
  signals_.room_was_made();
}

void Appender::finish() {
  std::list<SpoolWrite> stored = std::exchange(storing_, {});
  for (auto next = stored.begin(); next != stored.end();) {
    const auto write = next++;
    if (write->callers.empty()) {
      assert(write->parts.size() == 1 && "a refusing disk must not hold up the lines for another");
      pending_.at(write->parts.front().database.get()).is_refused = static_cast<bool>(write->refusal);
    }
    if (write->refusal && write->callers.empty()) {
      refused_.splice(refused_.end(), stored, write);
      if (!retry_.is_set()) retry_.set(Clock::now() + disk_retry_delay);
    } else {
      conclude(*write);
    }
  }
  stored.clear();
  if (is_pressing()) return hand_over();
  schedule();
  signals_.room_was_made();
}

void Appender::retry_now() {
  retry_.cancel();
  gathering_.splice(gathering_.begin(), refused_);
  hand_over();
}

void Appender::conclude(SpoolWrite& write) {
  for (const SpoolWrite::Part& part : write.parts) {
    Pending& pending = pending_.at(part.database.get());
    pending.bytes -= static_cast<std::int64_t>(part.records->bytes());
    pending.lines -= static_cast<std::int64_t>(part.records->lines());
    if (pending.bytes == 0) pending_.erase(part.database.get());
    if (!write.refusal) signals_.was_written(*part.database);
  }
  if (write.refusal) return answer(write.callers, {write.refusal});
  if (!write.callers.empty()) answer_after_sync(write);
}

void Appender::answer_after_sync(SpoolWrite& write) {
  struct Waiting {
    std::vector<SpoolWrite::Caller> callers;
    std::size_t syncs = 0;
    SpoolWrite::Outcome outcome;
  };
  const auto waiting = std::make_shared<Waiting>(std::move(write.callers));
  for (const SpoolWrite::Part& part : write.parts) {
    if (!part.database->config()->spool.sync_before_ack) continue;
    for (const auto& replica : part.database->replicas()) {
      ++waiting->syncs;
      ++awaited_syncs_;
      replica->syncer().after_sync([this, waiting](const std::string& error) {
        loop_.post([this, waiting, error] {
          --awaited_syncs_;
          if (!error.empty()) waiting->outcome.sync_error = error;
          if (--waiting->syncs == 0) answer(std::exchange(waiting->callers, {}), waiting->outcome);
          schedule();
        });
      });
    }
  }
  if (waiting->syncs == 0) answer(waiting->callers, {});
}

bool Appender::goes_to_refusing_disk(const SpoolWrite& write) const {
  return std::ranges::any_of(write.parts,
                             [&](const auto& part) { return pending_.at(part.database.get()).is_refused; });
}

Queue::Room Appender::room(const Destination& database) const {
  const Queue::Room room = database.room();
  const auto found = pending_.find(&database);
  if (found == pending_.end()) return room;
  const Pending& pending = found->second;
  return {(pending.is_refused ? std::min<std::int64_t>(room.bytes, 0) : room.bytes) - pending.bytes,
          room.lines - pending.lines};
}

bool Appender::is_full(const Destination& database) const {
  const Queue::Room left = room(database);
  return left.bytes <= 0 || left.lines <= 0;
}

bool Appender::is_appending_to(const Database& database) const {
  return std::ranges::any_of(pending_, [&](const auto& pending) {
    const auto is_it = [&](const auto& replica) { return replica.get() == &database; };
    return !pending.second.is_refused && std::ranges::any_of(pending.first->replicas(), is_it);
  });
}

bool Appender::report_lost_lines() const {
  std::map<const Destination*, std::uint64_t> lost;
  for (const std::list<SpoolWrite>* writes : {&gathering_, &storing_, &refused_}) {
    for (const SpoolWrite& write : *writes) {
      const SpoolWrite::Part& part = write.parts.front();
      if (write.callers.empty()) lost[part.database.get()] += part.records->lines();
    }
  }
  for (const auto& [database, lines] : lost) {
    spdlog::error("{}: lost {}{}: the spool could not be written in time", database->name(),
                  storing_.empty() ? "" : "up to ", counted(lines, "line"));
  }
  return lost.empty();
}

}  // namespace spillway
