#include "app/service.hpp"

#include <spdlog/spdlog.h>

#include <csignal>

#include "base/text.hpp"
#include "config/load.hpp"
#include "generated/build_info.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

namespace spillway {
namespace {

// A turn of a loop takes milliseconds, so this leaves room for a machine that is overloaded.
constexpr Millis loop_patience = 3s;

[[noreturn]] void end_process(int exit_code, Instant deadline) {
  drain_log(deadline);
#ifdef __SANITIZE_ADDRESS__
  __lsan_do_leak_check();
#endif
  std::_Exit(exit_code);
}

}  // namespace

Service::Service(std::filesystem::path config_path, const Config& config)
    : config_path_(std::move(config_path)),
      state_path_(config.state_directory),
      ingest_probe_(loop_, loop_patience),
      sender_probe_(threads_.sender, loop_patience),
      reporter_(config.ledger_max, config.ledger_window),
      state_(config.state_directory),
      registry_(threads_, tasks_, state_, reporter_, [this] { loop_.post([this] { listeners_.resume(); }); }),
      appender_(loop_, threads_.appends,
                {.room_was_made = [this] { listeners_.resume(); },
                 .was_written = [this](const Destination& database) { registry_.note_write(database); }}),
      listeners_(threads_, reporter_, registry_, appender_),
      end_of_linger_(loop_, [this] { stop(); }) {
  loop_.on_signals({SIGTERM, SIGINT, SIGHUP}, [this](int signal) { on_signal(signal); });
  configure_log(config.log_level, config.log_format);
  lock_state_directory(config);
  listener_totals_.emplace(threads_, reporter_,
                           state_.locked() ? disk_storage(state_path_) : memory_storage());
  Change change{config};
  prepare(change);
  apply(std::move(change));
}

void Service::run() {
  spdlog::info("spillway {} is ready", version);
  systemd_.ready();
  loop_.run();
  reporter_.log_summaries();
  spdlog::info("stopped");
  // The last lines say what was lost, so they get a moment even if the stop has overrun.
  end_process(shutdown_->exit_code(), std::max(shutdown_->deadline(), Clock::now() + 250ms));
}

void Service::lock_state_directory(const Config& config) {
  try {
    state_.lock();
  } catch (const std::system_error& error) {
    const auto on_disk = [](const DatabaseConfig& database) { return database.spool.on_disk; };
    if (std::ranges::any_of(config.databases, on_disk) ||
        std::ranges::any_of(config.database_template, on_disk)) {
      throw std::runtime_error(fmt::format(
          "the state directory {} cannot be written ({}). Give this user access or mount a volume there, set "
          "state_directory or $STATE_DIRECTORY to another place, or set spool: false",
          state_path_.native(), error.what()));
    }
    spdlog::warn("{}; dead letters are kept only in memory", error.what());
  }
}

void Service::prepare(Change& change) {
  const Config& config = change.config;
  if (config.state_directory != state_path_) {
    throw std::runtime_error("changing state_directory needs a restart");
  }
  listeners_.bind(config, change.listeners);
  if (config.admin.listen != admin_listen_) {
    change.admin = std::make_unique<AdminServer>(config.admin.listen, admin_view());
  }
  change.databases = registry_.prepare(config);
  ListenerSet::update_socket_files(config, change.listeners);
}

void Service::apply(Change change) {
  const Config& config = change.config;
  configure_log(config.log_level, config.log_format);
  reporter_.configure(config.ledger_max, config.ledger_window);
  linger_ = config.shutdown_linger;
  registry_.apply(config, std::move(change.databases));
  listeners_.apply(config, std::move(change.listeners));
  if (change.admin) {
    replace_admin(std::move(change.admin), config.admin);
  } else {
    admin_->set_token(config.admin.token);
  }
}

void Service::replace_admin(std::unique_ptr<AdminServer> admin, const AdminConfig& config) {
  retire_admin();
  admin_ = std::move(admin);
  admin_listen_ = config.listen;
  admin_->set_token(config.token);
  admin_->start();
  spdlog::info("admin endpoint on {}", admin_->address().text());
}

void Service::on_signal(int signal) {
  if (signal == SIGHUP) {
    queue_reload();
    return;
  }
  if (std::exchange(is_stopping_, true)) {
    reporter_.log_summaries();
    spdlog::warn("a second signal: exiting at once");
    end_process(1, Clock::now() + 100ms);
  }
  spdlog::info("stopping{}", linger_ > 0ms ? fmt::format(" in {} ms", linger_.count()) : "");
  systemd_.stopping();
  if (linger_ == 0ms) return stop();
  end_of_linger_.set(Clock::now() + linger_);
}

Service::Reload& Service::queue_reload() {
  if (!queued_reload_) {
    queued_reload_ = std::make_shared<Reload>();
    tasks_.add([this] { return begin_reload(); });
  }
  return *queued_reload_;
}

SerialTasks::Steps Service::begin_reload() {
  const std::shared_ptr<Reload> reload = std::exchange(queued_reload_, nullptr);
  if (is_stopping_) {
    finish_reload(*reload);
    return {};
  }
  systemd_.reloading();
  reload->change.listeners = listeners_.begin_change();
  const auto work = [this, reload] {
    try {
      reload->change.config = parse_config(find_config(config_path_));
      prepare(reload->change);
    } catch (const std::runtime_error& failure) {
      reload->refusal = failure.what();
      reload->change = {};  // Closing what was opened may block too.
    }
  };
  return {work, [this, reload] { finish_reload(*reload); }};
}

void Service::finish_reload(Reload& reload) {
  if (is_stopping_) {
    reload.refusal = "spillway is stopping";
  } else {
    if (!reload.refusal) apply(std::move(reload.change));
    record_reload(reload.refusal);
  }
  for (const AdminServer::ReloadCaller& caller : reload.callers) caller(reload.refusal);
}

void Service::record_reload(const std::optional<std::string>& refusal) {
  if (refusal) {
    for (std::string_view faults = *refusal; !faults.empty();) {
      spdlog::error("reload refused, nothing has changed: {}", take_until(faults, '\n'));
    }
  } else {
    spdlog::info("reloaded");
  }
  systemd_.ready();
  const std::scoped_lock lock(reloads_mutex_);
  ++(refusal ? reloads_.failed : reloads_.succeeded);
  reloads_.last_error = refusal ? std::optional(Failure{WallClock::now(), 0, *refusal}) : std::nullopt;
}

void Service::stop() {
  is_ready_ = false;
  shutdown_.emplace(Shutdown::Daemon{
      .threads = threads_,
      .tasks = tasks_,
      .listeners = listeners_,
      .appender = appender_,
      .registry = registry_,
      .listener_totals = *listener_totals_,
      .stop_admin = [this] { retire_admin(); },
      .admin_has_ended = [this] { return std::ranges::all_of(retired_admins_, &AdminServer::has_ended); }});
}

void Service::retire_admin() {
  std::erase_if(retired_admins_, [](const auto& admin) { return admin->has_ended(); });
  if (admin_) retired_admins_.emplace_back(std::move(admin_))->stop();
}

AdminServer::Daemon Service::admin_view() {
  return {.snapshot = [this] { return snapshot(); },
          .databases = [this] { return registry_.active(); },
          .reload =
              [this](const AdminServer::ReloadCaller& caller) {
                loop_.post([this, caller] { queue_reload().callers.push_back(caller); });
              },
          .load = [this](const Piece& piece, const auto& caller) { listeners_.load(piece, caller); },
          .is_ready = [this] { return is_ready_.load(); },
          .stuck_loop = [this]() -> std::string_view {
            if (!ingest_probe_.is_alive()) return "ingest";
            return sender_probe_.is_alive() ? "" : "sender";
          },
          .edits = [this] { return listeners_.edits(); },
          .watchers = &listeners_.watchers()};
}

Snapshot Service::snapshot() const {
  Snapshot snapshot{.uptime = std::chrono::duration_cast<Millis>(Clock::now() - started_)};
  // In the order that lines travel, so that no stage seems to lag behind the one before it.
  snapshot.listeners = listeners_.stats();
  for (const auto& database : registry_.active()) {
    snapshot.databases.emplace(database->name(), database->stats());
  }
  snapshot.lifetime_lines_skipped = listener_totals_->lines_skipped();
  snapshot.ledger = reporter_.stats();
  snapshot.unclaimed_spools = registry_.unclaimed_spools();
  snapshot.log_lines_dropped = log_lines_dropped();
  const std::scoped_lock lock(reloads_mutex_);
  snapshot.reload = reloads_;
  return snapshot;
}

}  // namespace spillway
