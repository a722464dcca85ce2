#pragma once

#include "database/context.hpp"
#include "database/series_limit.hpp"
#include "queue/packer.hpp"
#include "queue/syncer.hpp"
#include "writer/sender.hpp"

namespace spillway {

// One database at work: its queue, its dead letters, and what sends and syncs them on the shared threads. Any
// thread may call it. Only the constructor, close() and what says so wait for the disk.
class Database : public std::enable_shared_from_this<Database> {
 public:
  using Settings = Sender::Settings;

  // Throws if the spool cannot be opened. Nothing is sent before start(). Any thread calls back.
  Database(const DatabaseConfig& config, const DatabaseContext& context, std::function<void()> room_was_made);
  Database(const Database&) = delete;
  ~Database();
  void start();

  std::string name() const { return config()->name; }
  const Directories& directories() const { return directories_; }
  Settings config() const;
  DatabaseStats stats() const;
  Queue& queue() { return *queue_; }
  Syncer& syncer() { return *syncer_; }
  DeadLetters& dead_letters() { return *dead_letters_; }
  // Replicas share one.
  std::shared_ptr<SeriesLimit> series_limit() const;

  void configure(const DatabaseConfig& config);
  // `replicas` includes this one.
  void set_replicas(std::span<const std::shared_ptr<Database>> replicas);
  // Acts as with `create_database: true`, also in later runs. Waits for the disk, and may throw
  // std::system_error.
  void create_when_missing();
  // Sends nothing until it is configured again.
  void pause() { sender_->pause(); }
  void flush(Waiters::Callback callback) { sender_->flush(std::move(callback)); }
  // Drops the lines that wait now, and calls back on some thread once that would outlast a power cut.
  void purge(Sender::PurgeCallback callback);
  PurgeResult preview_purge() const { return sender_->preview_purge(); }

  // Tries what is left, until the deadline at most.
  void stop(Instant deadline) { sender_->stop(deadline); }
  bool is_finished() const { return sender_->is_finished(); }
  // Syncs for the last time, and logs what is left. False if that is lost.
  bool close();

 private:
  void use(DatabaseConfig config);

  const Directories directories_;
  Loop& sender_loop_;
  const std::shared_ptr<Queue> queue_;
  const std::shared_ptr<DeadLetters> dead_letters_;
  const std::shared_ptr<TotalsFile> totals_file_;
  const std::shared_ptr<Syncer> syncer_;
  const std::shared_ptr<Packer> packer_;  // Null if the lines are kept in memory.
  std::shared_ptr<Sender> sender_;

  mutable std::mutex mutex_;  // Guards what follows.
  Settings config_;
  std::shared_ptr<SeriesLimit> series_limit_;
  bool was_asked_to_create_ = false;
  bool started_ = false;
};

}  // namespace spillway
