#include "ingest/spool_write.hpp"

namespace spillway {
namespace {

using OpenAppend = std::optional<Queue::Append>;

// A failed write frees what it can: delivered lines the first time, and with drop_oldest some more each time.
std::error_code write_part(const SpoolWrite::Part& part, OpenAppend& append) {
  std::uint64_t pending_before = UINT64_MAX;
  while (true) {
    try {
      append.emplace(part.database->queue()).write(*part.records);
      return {};
    } catch (const std::system_error& error) {
      append.reset();
      const std::uint64_t pending = part.database->queue().stats().lines_pending;
      if (pending >= std::exchange(pending_before, pending)) return error.code();
    }
  }
}

void publish_part(SpoolWrite::Part& part, OpenAppend& append) {
  append->publish(Queue::Append::Origin::received, std::exchange(part.on_fate, nullptr));
  append.reset();
}

// Returns the database that refused, if one did.
const Database* store_parts(SpoolWrite& write) {
  std::vector<OpenAppend> appends(write.parts.size());
  for (std::size_t index = 0; index < appends.size(); ++index) {
    const SpoolWrite::Part& part = write.parts[index];
    if (is_on_disk(*part.database)) write.refusal = write_part(part, appends[index]);
    if (write.refusal) return part.database.get();
  }
  // Memory cannot refuse. The loop appends to those queues too, so none is held while a disk works.
  for (std::size_t index = 0; index < appends.size(); ++index) {
    SpoolWrite::Part& part = write.parts[index];
    if (!appends[index]) {
      appends[index].emplace(part.database->queue()).write(*part.records);
    }
    publish_part(part, appends[index]);
  }
  for (const auto& [counters, lines] : write.counts) counters->add(lines);
  return nullptr;
}

}  // namespace

void store(SpoolWrite& write) {
  store_parts(write);
}

void store_in_order(std::list<SpoolWrite>& writes) {
  std::map<const Database*, std::error_code> refusals;
  for (SpoolWrite& write : writes) {
    write.refusal = {};
    for (const SpoolWrite::Part& part : write.parts) {
      if (const auto known = refusals.find(part.database.get()); known != refusals.end()) {
        write.refusal = known->second;
      }
    }
    if (write.refusal) continue;
    if (const Database* refused = store_parts(write)) refusals[refused] = write.refusal;
  }
}

}  // namespace spillway
