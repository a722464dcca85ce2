#pragma once

#include "net/threads.hpp"
#include "queue/syncer.hpp"
#include "spool/state_directory.hpp"
#include "writer/batch_writer.hpp"

namespace spillway {

// One database at work: its queue, its dead letters, and the threads that send and sync.
class Database : public std::enable_shared_from_this<Database> {
 public:
  // Throws if the spool cannot be opened. Nothing is sent before start(). Any thread calls back.
  Database(const DatabaseConfig& config, const StateDirectory& state, Reporter& reporter, Threads& threads,
           std::function<void()> room_was_made);
  ~Database();
  void start();

  const std::string& name() const { return name_; }
  BatchWriter::Settings config() const { return writer_.config(); }
  DatabaseStats stats() const { return writer_.stats(); }
  Queue& queue() { return queue_; }
  Syncer& syncer() { return syncer_; }
  DeadLetters& dead_letters() { return dead_letters_; }

  void configure(const DatabaseConfig& config);
  // Sends nothing until it is configured again.
  void pause();
  void flush(std::function<void(const FlushResult&)> callback);

  // Tries what is left, until the deadline at most.
  void stop(Instant deadline);
  bool is_finished() const { return finished_; }
  // Syncs for the last time, and logs what is left. False if that is lost.
  bool close();

 private:
  void write_until_finished();
  void wake();
  bool sleep_until(Instant time);

  const std::string name_;

  std::mutex mutex_;
  std::condition_variable wake_;
  bool woken_ = false;
  std::atomic<bool> finished_ = false;

  Syncer syncer_;
  Queue queue_;
  DeadLetters dead_letters_;
  const std::unique_ptr<Upstream> upstream_ = make_http_upstream();
  BatchWriter writer_;
  std::jthread syncing_;
  std::jthread writing_;
};

}  // namespace spillway
