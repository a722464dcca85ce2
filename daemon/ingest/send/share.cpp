#include "ingest/send/share.hpp"

namespace spillway {
namespace {

constexpr std::uint64_t slices_in_a_queue = 16;
// Stamps and tags can make short lines several times as long.
constexpr std::uint64_t steps_in_a_slice = 4;

// Only a queue in memory limits its lines.
std::uint64_t line_capacity(const Database& replica) {
  const Database::Settings config = replica.config();
  return config->spool.on_disk ? UINT64_MAX : config->flush.max_lines();
}

std::uint64_t slice_bytes(const Destination& database) {
  std::uint64_t least = UINT64_MAX;
  for (const auto& replica : database.replicas()) {
    least = std::min(least, replica->queue().stats().spool_max_bytes);
  }
  return least / slices_in_a_queue;
}

std::uint64_t slice_lines(const Destination& database) {
  return line_capacity(*database.replicas().front()) / slices_in_a_queue;
}

}  // namespace

const Database* crowded_replica(const Destination& database) {
  for (const auto& replica : database.replicas()) {
    const QueueStats stats = replica->queue().stats();
    if (stats.spool_full || stats.spool_bytes >= stats.spool_max_bytes / 2 ||
        stats.lines_pending >= line_capacity(*replica) / 2) {
      return replica.get();
    }
  }
  return nullptr;
}

bool fills_slice(const SpoolWrite::Part& part) {
  return part.records->bytes() >= slice_bytes(*part.database) ||
         part.records->lines() >= slice_lines(*part.database);
}

std::size_t step_bytes(const Destination& database) {
  constexpr std::size_t shortest_line = std::string_view("m v=1\n").size();
  return std::min(slice_bytes(database) / steps_in_a_slice, slice_lines(database) * shortest_line);
}

}  // namespace spillway
