#pragma once

#include "ingest/listener.hpp"

namespace spillway {

// All the listeners, kept in step with the configuration. For the loop's thread, unless noted.
class Ingest {
 public:
  Ingest(Loop& loop, Reporter& reporter, Catalog& catalog);

  // What unfinished lines and request bodies may hold together, unless one alone may be nearly as large.
  static constexpr std::size_t memory_budget = 40_MiB;

  // One for each of a configuration's listeners: newly bound, or null where one is running.
  using Opened = std::vector<std::unique_ptr<Listener>>;
  // If it throws, nothing that runs has changed.
  Opened prepare(const Config& config);
  void apply(const Config& config, Opened opened);

  // Some database has room again.
  void resume();

  // See Listener.
  void stop(Instant deadline);
  bool is_reading() const;
  void answer_callers();
  bool has_callers() const;

  // Any thread may call this.
  std::vector<ListenerStats> stats() const;

 private:
  std::unique_ptr<Listener> open(const ListenerConfig& config);

  Commons commons_;
  Sockets sockets_;
  std::vector<std::unique_ptr<Listener>> running_;
  std::vector<std::unique_ptr<Listener>> retired_;  // Stopping or stopped.

  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<const Meter>> meters_;
};

}  // namespace spillway
