#pragma once

#include "ingest/send/send_listener.hpp"

namespace spillway {

// All the listeners, kept in step with the configuration. For the loop's thread, unless noted.
class ListenerSet {
 public:
  ListenerSet(Threads& threads, Reporter& reporter, DatabaseRegistry& registry, Appender& appender);

  // ---- Configuring: begin_change() on the loop, the next two on a worker, and apply() on the loop again.

  struct Change {
    struct Running {
      Address listen;
      std::shared_ptr<SocketFile> file;
    };
    std::vector<Running> running;
    std::vector<std::optional<BoundSocket>>
        bound;  // For each configured listener; empty where one is running.
  };
  Change begin_change() const;
  // If it throws, nothing that runs has changed.
  void bind(const Config& config, Change& change);
  static void update_socket_files(const Config& config, const Change& change);
  void apply(const Config& config, Change change);

  // See Listener.
  void resume();
  void stop(Instant deadline);
  bool is_reading() const;
  void answer_callers();
  bool has_callers() const;

  LetterCarrier& letters() { return context_.letters; }
  Watchers& watchers() { return context_.watchers; }

  // Any thread may call these.
  std::vector<EditRule> edits() const;
  std::vector<ListenerStats> stats() const;
  void load(const Piece& piece, const PieceOutcome::Caller& caller) { send_listener_.load(piece, caller); }

 private:
  BoundSocket bind_one(const ListenerConfig& config, const Change& change);
  void configure(Listener& listener, const ListenerConfig& settings, const Config& config);
  void stop_running(Instant deadline);
  void drop_stopped();

  IngestContext context_;
  Sockets sockets_;
  SendListener send_listener_{context_};
  std::vector<std::unique_ptr<Listener>> running_;
  std::vector<std::unique_ptr<Listener>> stopping_;
  Timer drop_stopped_;

  mutable std::mutex mutex_;  // Guards what follows.
  std::vector<EditRule> edits_;
  std::vector<std::shared_ptr<const ListenerCounters>> counters_;
};

}  // namespace spillway
