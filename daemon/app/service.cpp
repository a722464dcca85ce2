#include "app/service.hpp"

#include <spdlog/spdlog.h>

#include <csignal>

#include "base/text.hpp"
#include "config/load.hpp"
#include "generated/build_info.hpp"

namespace spillway {
namespace {

constexpr Millis longest_drain = 1s;
// Requests are cut off this long before shutdown_ms, which leaves time to answer callers and to sync.
constexpr Millis closing_time = 100ms;

}  // namespace

Service::Service(std::filesystem::path config_path, const Config& config)
    : config_path_(std::move(config_path)),
      state_path_(config.state_directory),
      reporter_(config.ledger_max, config.ledger_window),
      state_(config.state_directory),
      catalog_(threads_, state_, reporter_, [this] { ingest_.resume(); }),
      ingest_(loop_, reporter_, catalog_),
      step_timer_(loop_, [this] { std::exchange(poll_step_, nullptr)(); }) {
  loop_.on_signals({SIGTERM, SIGINT, SIGHUP}, [this](int signal) { on_signal(signal); });
  configure_log(config.log_level, config.log_format);
  lock_state_directory(config);
  configure(config);
}

int Service::run() {
  spdlog::info("spillway {} is ready", version);
  supervisor_.ready();
  loop_.run();
  threads_.stop();
  return exit_code_;
}

void Service::lock_state_directory(const Config& config) {
  try {
    state_.lock();
  } catch (const std::system_error& error) {
    const auto on_disk = [](const DatabaseConfig& database) { return database.spool.on_disk; };
    if (std::ranges::any_of(config.databases, on_disk) ||
        (config.database_template && on_disk(*config.database_template))) {
      throw std::runtime_error(fmt::format(
          "the state directory {} cannot be written ({}). Give this user access or mount a volume there, set "
          "state_directory or $STATE_DIRECTORY to another place, or set spool: false",
          state_path_.native(), error.what()));
    }
    spdlog::warn("{}; dead letters are kept only in memory", error.what());
  }
}

// All that can fail comes before anything changes.
void Service::configure(const Config& config) {
  if (config.state_directory != state_path_) {
    throw std::runtime_error("changing state_directory needs a restart");
  }
  Ingest::Opened listeners = ingest_.prepare(config);
  std::unique_ptr<AdminServer> admin;
  if (!admin_ || config.admin.listen != admin_listen_) {
    admin = std::make_unique<AdminServer>(
        config.admin.listen,
        AdminServer::Daemon{[this] { return snapshot(); }, [this] { return catalog_.active(); },
                            [this] { return ready_.load(); }});
  }
  catalog_.prepare(config);

  configure_log(config.log_level, config.log_format);
  reporter_.configure(config.ledger_max, config.ledger_window);
  linger_ = config.shutdown_linger;
  catalog_.apply(config);
  ingest_.apply(config, std::move(listeners));
  if (admin) {
    retire_admin();
    admin_ = std::move(admin);
    admin_listen_ = config.admin.listen;
    admin_->set_token(config.admin.token);
    admin_->start();
    spdlog::info("admin endpoint on {}", admin_->address().text());
  } else {
    admin_->set_token(config.admin.token);
  }
}

void Service::on_signal(int signal) {
  if (signal == SIGHUP) {
    if (!stopping_) reload();
    return;
  }
  if (std::exchange(stopping_, true)) {
    reporter_.log_summaries();
    spdlog::warn("a second signal: exiting at once");
    drain_log(Clock::now() + 1s);
    std::_Exit(1);
  }
  spdlog::info("stopping{}", linger_ > 0ms ? fmt::format(" in {} ms", linger_.count()) : "");
  supervisor_.stopping();
  when([] { return false; }, Clock::now() + linger_, [this] { stop_listening(); });
}

void Service::reload() {
  supervisor_.reloading();
  std::optional<Failure> failure;
  try {
    configure(parse_config(find_config(config_path_)));
    spdlog::info("reloaded");
  } catch (const std::runtime_error& error) {
    failure = {WallClock::now(), 0, error.what()};
    for (std::string_view faults = error.what(); !faults.empty();) {
      spdlog::error("reload refused, nothing has changed: {}", take_until(faults, '\n'));
    }
  }
  supervisor_.ready();
  const std::scoped_lock lock(reload_mutex_);
  ++(failure ? reloads_.failed : reloads_.succeeded);
  reloads_.last_error = std::move(failure);
}

void Service::stop_listening() {
  ready_ = false;
  const Instant began = Clock::now();
  Millis drain = longest_drain;
  for (Inlet* inlet : catalog_.all()) drain = std::min(drain, inlet->database().config()->shutdown / 2);
  ingest_.stop(began + drain);
  when([this] { return !ingest_.is_reading(); }, Instant::max(), [this, began] { stop_writing(began); });
}

void Service::stop_writing(Instant began) {
  Instant last_deadline = began;
  for (Inlet* inlet : catalog_.all()) {
    inlet->deposit();
    const Millis allowed = inlet->database().config()->shutdown;
    inlet->database().stop(began + allowed - std::min(closing_time, allowed / 10));
    last_deadline = std::max(last_deadline, began + allowed);
  }
  when([this] { return writers_are_finished(); }, last_deadline + closing_time, [this] { stop_answering(); });
}

void Service::stop_answering() {
  ingest_.answer_callers();
  retire_admin();
  when([this] { return !ingest_.has_callers() && admins_have_ended(); }, Clock::now() + closing_time / 2,
       [this] { close(); });
}

void Service::close() {
  for (Inlet* inlet : catalog_.all()) {
    if (!inlet->close()) exit_code_ = 1;
    if (!inlet->database().close()) exit_code_ = 1;
  }
  reporter_.log_summaries();
  spdlog::info("stopped");
  // Nothing can interrupt a name lookup or a slow client, so some threads may be impossible to join.
  drain_log(Clock::now() + 1s);
  if (!writers_are_finished() || !admins_have_ended()) std::_Exit(exit_code_);
  loop_.stop();
}

void Service::when(const std::function<bool()>& condition, Instant deadline,
                   const std::function<void()>& next_step) {
  if (condition() || Clock::now() >= deadline) return next_step();
  poll_step_ = [=, this] { when(condition, deadline, next_step); };
  step_timer_.set(Clock::now() + 5ms);
}

bool Service::writers_are_finished() {
  return std::ranges::all_of(catalog_.all(), [](Inlet* inlet) { return inlet->database().is_finished(); });
}

void Service::retire_admin() {
  std::erase_if(retired_admins_, [](const auto& admin) { return admin->has_ended(); });
  if (admin_) retired_admins_.emplace_back(std::move(admin_))->stop();
}

bool Service::admins_have_ended() const {
  return std::ranges::all_of(retired_admins_, &AdminServer::has_ended);
}

Snapshot Service::snapshot() const {
  Snapshot snapshot{.uptime = std::chrono::duration_cast<Millis>(Clock::now() - started_)};
  // In the order that lines travel, so that no stage seems to lag behind the one before it.
  snapshot.listeners = ingest_.stats();
  for (const Database* database : catalog_.active()) {
    snapshot.databases.emplace(database->name(), database->stats());
  }
  snapshot.log_lines_dropped = log_lines_dropped();
  snapshot.ledger = reporter_.stats();
  snapshot.unclaimed_spools = catalog_.unclaimed_spools();
  const std::scoped_lock lock(reload_mutex_);
  snapshot.reload = reloads_;
  return snapshot;
}

}  // namespace spillway
