// Dropping a queue's backlog at the operator's request.

#include <fmt/core.h>

#include "queue/queue.hpp"

namespace spillway {
namespace {

PurgeResult result_of(const Purge& purge, const LineSet& purged) {
  return {purged.size(), purged.common_with(purge.maybe_stored).size()};
}

}  // namespace

PurgeResult Queue::preview(const Purge& purge) const {
  const Lock lock(mutex_);
  return result_of(purge, account_.pending_before(purge.end).without(purge.stored));
}

void Queue::commit(const Purge& purge) {
  Lock lock(mutex_);
  const LineSet purged = account_.pending_before(purge.end).without(purge.stored);
  lock.unlock();
  // This comes first, or after a crash another replica would take the committed lines for stored.
  shared_.note_lost(purged);
  shared_.save();

  log_.commit(purge.end);
  log_.trim(0);
  commit(purge.end);  // Only the gauges are left to bring up to date.
}

PurgeResult Queue::settle(const Purge& purge) {
  Lock lock(mutex_);
  const LineSet purged = account_.pending_before(purge.end).without(purge.stored);
  const PurgeResult result = result_of(purge, purged);
  stats_.lines_delivered += account_.settle_before(purge.end) - purged.size();
  std::string detail = "dropped by spillway purge";
  if (result.unsure > 0) detail += fmt::format("; the server may have stored {} of them", result.unsure);
  count_lost(purged, Reason::purged, detail);
  unreported_loss_ = {};  // Whoever asked for the purge hears of it, so a later flush need not fail.
  waiters_.settled_before(account_.head());
  shared_.note_stored(purge.end);
  update_room(std::move(lock));
  tell_other_replicas();
  return result;
}

}  // namespace spillway
