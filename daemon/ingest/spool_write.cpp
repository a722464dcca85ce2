#include "ingest/spool_write.hpp"

namespace spillway {
namespace {

// One for each replica of a part. Empty until they are written.
using Appends = std::vector<std::unique_ptr<Queue::Append>>;

// A failed write frees what it can: delivered lines the first time, and then some more of those it may drop.
std::error_code write_replica(Queue& queue, RecordBuffer& records, Appends& appends) {
  std::uint64_t pending_before = UINT64_MAX;
  while (true) {
    try {
      auto append = std::make_unique<Queue::Append>(queue);
      append->write(records);
      appends.push_back(std::move(append));
      return {};
    } catch (const std::system_error& error) {
      const std::uint64_t pending = queue.stats().lines_pending;
      if (pending >= std::exchange(pending_before, pending)) return error.code();
    }
  }
}

std::error_code write_part(const SpoolWrite::Part& part, Appends& appends) {
  for (const auto& replica : part.database->replicas()) {
    if (const std::error_code refusal = write_replica(replica->queue(), *part.records, appends)) {
      return refusal;
    }
  }
  return {};
}

// The caller hears as soon as one replica has delivered the lines, or else when the last has failed to.
Waiters::Callback first_success_among(std::size_t replicas, Waiters::Callback on_fate) {
  return [on_fate = std::move(on_fate),
          awaited = std::make_shared<std::atomic<std::int64_t>>(replicas)](const Fate& fate) {
    if (fate.reason ? awaited->fetch_sub(1) == 1 : awaited->exchange(0) > 0) on_fate(fate);
  };
}

void publish_part(SpoolWrite::Part& part, Appends appends) {
  Waiters::Callback on_fate = std::exchange(part.on_fate, nullptr);
  if (appends.size() > 1) {
    Queue::Append::share(appends);
    if (on_fate) on_fate = first_success_among(appends.size(), std::move(on_fate));
  }
  for (const auto& append : appends) append->publish(Queue::Append::Origin::received, on_fate);
}

// Returns the database that refused, if one did.
const Destination* store_parts(SpoolWrite& write) {
  std::vector<Appends> appends(write.parts.size());
  for (std::size_t index = 0; index < appends.size(); ++index) {
    const SpoolWrite::Part& part = write.parts[index];
    if (is_on_disk(*part.database)) write.refusal = write_part(part, appends[index]);
    if (write.refusal) return part.database.get();
  }
  // Memory cannot refuse. The loop appends to those queues too, so none is held while a disk works.
  for (std::size_t index = 0; index < appends.size(); ++index) {
    SpoolWrite::Part& part = write.parts[index];
    if (appends[index].empty()) std::ignore = write_part(part, appends[index]);
    publish_part(part, std::move(appends[index]));
  }
  for (const auto& [counters, lines] : write.counts) counters->add(lines);
  return nullptr;
}

}  // namespace

void store(SpoolWrite& write) {
  store_parts(write);
}

void store_in_order(std::list<SpoolWrite>& writes) {
  std::map<const Destination*, std::error_code> refusals;
  for (SpoolWrite& write : writes) {
    write.refusal = {};
    for (const SpoolWrite::Part& part : write.parts) {
      if (const auto known = refusals.find(part.database.get()); known != refusals.end()) {
        write.refusal = known->second;
      }
    }
    if (write.refusal) continue;
    if (const Destination* refused = store_parts(write)) refusals[refused] = write.refusal;
  }
}

}  // namespace spillway
