#pragma once

#include <span>

#include "admin/problem.hpp"
#include "ingest/stats.hpp"
#include "writer/stats.hpp"

namespace spillway {

// A counter that should stand still, and what it means if it does not.
template <class Stats>
struct LossCounter {
  std::uint64_t (*read)(const Stats&);
  Symptom symptom;
};

// Lines that were `filtered` or `purged` went on purpose, so they are not among these.
std::span<const LossCounter<ListenerStats>> listener_losses();
std::span<const LossCounter<DatabaseStats>> database_losses();

}  // namespace spillway
