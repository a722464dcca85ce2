#pragma once

#include "admin/server.hpp"
#include "app/supervisor.hpp"
#include "ingest/ingest.hpp"
#include "ledger/summary_timer.hpp"

namespace spillway {

// The daemon: the one place that wires the parts together, and that starts, reloads and stops them in order.
class Service {
 public:
  // `config_path` is read again at each reload. Throws if the daemon cannot start.
  Service(std::filesystem::path config_path, const Config& config);

  // Until a signal stops it. Returns the exit code.
  int run();

 private:
  void lock_state_directory(const Config& config);
  void configure(const Config& config);
  void on_signal(int signal);
  void reload();

  // The steps of a stop.
  void stop_listening();
  void stop_writing(Instant began);
  void stop_answering();
  void close();
  void when(const std::function<bool()>& condition, Instant deadline, const std::function<void()>& next_step);
  bool writers_are_finished();
  void retire_admin();
  bool admins_have_ended() const;

  Snapshot snapshot() const;

  const std::filesystem::path config_path_;
  const std::filesystem::path state_path_;
  const Instant started_ = Clock::now();
  Address admin_listen_;
  Millis linger_{};

  Threads threads_;
  Loop& loop_ = threads_.ingest;
  Supervisor supervisor_{loop_};
  Reporter reporter_;
  SummaryTimer summary_timer_{loop_, reporter_};
  StateDirectory state_;
  Catalog catalog_;
  Ingest ingest_;

  bool stopping_ = false;
  std::function<void()> poll_step_;
  Timer step_timer_;
  int exit_code_ = 0;

  std::atomic<bool> ready_ = true;
  mutable std::mutex reload_mutex_;
  ReloadStats reloads_;
  // Last, as their threads use all of the above.
  std::unique_ptr<AdminServer> admin_;
  std::vector<std::unique_ptr<AdminServer>> retired_admins_;
};

}  // namespace spillway
