#pragma once

#include "admin/server.hpp"
#include "app/listener_totals.hpp"
#include "app/liveness_probe.hpp"
#include "app/shutdown.hpp"
#include "app/systemd_notifier.hpp"
#include "ledger/summary_timer.hpp"

namespace spillway {

// The daemon: the one place that wires the parts together, and that starts, reloads and stops them.
class Service {
 public:
  // `config_path` is read again at each reload. Throws if the daemon cannot start.
  Service(std::filesystem::path config_path, const Config& config);

  // Until a signal stops it. It then ends the process, since a thread may be stuck on a disk, a name lookup
  // or a slow client, and nothing can interrupt those.
  [[noreturn]] void run();

 private:
  // A configuration on its way to being applied.
  struct Change {
    Config config;
    ListenerSet::Change listeners;
    std::unique_ptr<AdminServer> admin;  // Null if the running one stays.
    DatabaseRegistry::Change databases;
  };

  // One reading of the file. All who ask before it has begun share it.
  struct Reload {
    Change change;
    std::optional<std::string> refusal;  // One fault to a line.
    std::vector<AdminServer::ReloadCaller> callers;
  };

  void lock_state_directory(const Config& config);
  // Does all that can fail or block, and changes nothing that runs.
  void prepare(Change& change);
  void apply(Change change);
  void replace_admin(std::unique_ptr<AdminServer> admin, const AdminConfig& config);

  void on_signal(int signal);
  Reload& queue_reload();
  SerialTasks::Steps begin_reload();
  void finish_reload(Reload& reload);
  void record_reload(const std::optional<std::string>& refusal);
  void stop();
  void retire_admin();

  AdminServer::Daemon admin_view();
  Snapshot snapshot() const;

  const std::filesystem::path config_path_;
  const std::filesystem::path state_path_;
  const Instant started_ = Clock::now();
  std::optional<Address> admin_listen_;
  Millis linger_{};

  Threads threads_;
  Loop& loop_ = threads_.ingest;
  SerialTasks tasks_{loop_, threads_.reads};
  SystemdNotifier systemd_{loop_, threads_.sender};
  LivenessProbe ingest_probe_;
  LivenessProbe sender_probe_;
  Reporter reporter_;
  SummaryTimer summary_timer_{loop_, reporter_};
  StateDirectory state_;
  std::optional<ListenerTotals> listener_totals_;  // Set once the state directory is locked.
  DatabaseRegistry registry_;
  Appender appender_;
  ListenerSet listeners_;

  std::shared_ptr<Reload> queued_reload_;
  bool is_stopping_ = false;
  Timer end_of_linger_;
  std::optional<Shutdown> shutdown_;

  std::atomic<bool> is_ready_ = true;
  mutable std::mutex reloads_mutex_;  // Guards reloads_.
  ReloadStats reloads_;
  // Last, as their threads use all of the above.
  std::unique_ptr<AdminServer> admin_;
  std::vector<std::unique_ptr<AdminServer>> retired_admins_;
};

}  // namespace spillway
