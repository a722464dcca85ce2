#include "database/database.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"

namespace spillway {
namespace {

constexpr Millis rest_after = 2s;

std::unique_ptr<Storage> spool_storage(const DatabaseConfig& config, const StateDirectory& state) {
  return config.spool.on_disk ? disk_storage(state.spool_of(config.name)) : memory_storage();
}

}  // namespace

Database::Database(const DatabaseConfig& config, const StateDirectory& state, Reporter& reporter,
                   Threads& /*threads*/, std::function<void()> room_was_made)
    : name_(config.name),
      syncer_(config.spool.sync_interval),
      queue_(config, spool_storage(config, state), reporter,
             {[this] { wake(); }, [this] { syncer_.note_change(); }, std::move(room_was_made)}),
      dead_letters_(
          state.locked() ? disk_storage(state.dead_letters_of(name_)) : memory_storage(),
          std::bind_front(&Reporter::Channel::report_lost_letters, Reporter::Channel(reporter, name_))),
      writer_(std::make_shared<DatabaseConfig>(config), {queue_, *upstream_, dead_letters_},
              Random(std::random_device()())) {}

Database::~Database() {
  stop(Instant::min());
}

void Database::start() {
  if (const std::uint64_t lines = queue_.backlog().lines) {
    spdlog::info("{}: {} waiting in the spool", name_, counted(lines, "line"));
  }
  syncing_ = std::jthread([this](const std::stop_token& stop) { syncer_.run(queue_.log(), name_, stop); });
  writing_ = std::jthread([this] { write_until_finished(); });
}

void Database::configure(const DatabaseConfig& config) {
  queue_.configure(config);
  syncer_.set_interval(config.spool.sync_interval);
  writer_.configure(std::make_shared<DatabaseConfig>(config));
  writer_.set_paused(false);
  wake();
}

void Database::pause() {
  writer_.set_paused(true);
  wake();
}

void Database::flush(std::function<void(const FlushResult&)> callback) {
  writer_.flush(std::move(callback));
  wake();
}

void Database::stop(Instant deadline) {
  writer_.stop(deadline);
  wake();
}

bool Database::close() {
  const Queue::Append keeps_replays_out(queue_);
  syncing_ = {};
  bool synced = true;
  try {
    queue_.log().close();
  } catch (const std::system_error& error) {
    synced = false;
    spdlog::error("{}: {}", name_, error.what());
  }

  const std::uint64_t lines = queue_.backlog().lines;
  if (lines == 0) return true;
  const SpoolConfig spool = config()->spool;
  if (spool.on_disk && !spool.ephemeral) {
    spdlog::info("{}: {} left in the spool for the next start", name_, counted(lines, "line"));
    return synced;
  }
  spdlog::error("{}: lost {}: not delivered in time, and {}", name_, counted(lines, "line"),
                spool.on_disk ? "the spool is ephemeral" : "there is no spool");
  return false;
}

void Database::write_until_finished() {
  for (Action action = writer_.next(); !std::holds_alternative<Finished>(action); action = writer_.next()) {
    if (std::holds_alternative<Send>(action)) {
      writer_.attempt();
    } else if (const auto* wait = std::get_if<WaitUntil>(&action)) {
      sleep_until(wait->time);
    } else if (!sleep_until(Clock::now() + rest_after)) {
      writer_.rest();
      sleep_until(Instant::max());
    }
  }
  finished_ = true;
}

void Database::wake() {
  {
    const std::scoped_lock lock(mutex_);
    woken_ = true;
  }
  wake_.notify_one();
}

// True if it was woken.
bool Database::sleep_until(Instant time) {
  std::unique_lock lock(mutex_);
  return wake_.wait_until(lock, time, [&] { return std::exchange(woken_, false); });
}

}  // namespace spillway
