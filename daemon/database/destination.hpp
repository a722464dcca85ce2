#pragma once

#include "database/database.hpp"

namespace spillway {

// What senders call a database: one Database, or its replicas, which all get every line. It never changes; a
// reload that adds or removes a replica makes another.
class Destination {
 public:
  using Replicas = std::vector<std::shared_ptr<Database>>;

  Destination(std::string name, Replicas replicas)
      : name_(std::move(name)),
        replicas_(std::move(replicas)),
        series_limit_(replicas_.front()->series_limit()) {}

  const std::string& name() const { return name_; }
  const Replicas& replicas() const { return replicas_; }
  // Replicas differ only in what follows from their connections.
  Database::Settings config() const { return replicas_.front()->config(); }
  SeriesLimit& series_limit() const { return *series_limit_; }

  void count_turned_away(const Skip& skip) const {
    for (const auto& replica : replicas_) replica->queue().count_turned_away(skip);
  }

  Queue::Room room() const {
    Queue::Room least{INT64_MAX, INT64_MAX};
    for (const auto& replica : replicas_) {
      const Queue::Room room = replica->queue().room();
      least = {std::min(least.bytes, room.bytes), std::min(least.lines, room.lines)};
    }
    return least;
  }

  std::size_t record_bytes() const {
    std::size_t least = SIZE_MAX;
    for (const auto& replica : replicas_) least = std::min(least, replica->queue().record_bytes());
    return least;
  }

 private:
  const std::string name_;
  const Replicas replicas_;
  const std::shared_ptr<SeriesLimit> series_limit_;
};

// The registry closes none of its replicas while a copy of this exists.
using DatabaseLease = std::shared_ptr<const Destination>;

}  // namespace spillway
