#include "database/registry.hpp"

#include <fmt/core.h>

#include <cassert>

namespace spillway {
namespace {

constexpr Millis record_check_interval = 1s;

}  // namespace

DatabaseRegistry::Entry::Entry(std::shared_ptr<Database> opened, bool on_disk)
    : database(std::move(opened)),
      leases(std::make_shared<std::shared_ptr<Database>>(database)),
      usage{.on_disk = on_disk, .opened = Clock::now()} {}

DatabaseRegistry::DatabaseRegistry(Threads& threads, SerialTasks& tasks, StateDirectory& state,
                                   Reporter& reporter, std::function<void()> room_was_made)
    : tasks_(tasks),
      disk_(state, reporter, threads, std::move(room_was_made)),
      record_check_(threads.ingest, [this] { check_records(); }) {}

DatabaseRegistry::Change DatabaseRegistry::prepare(const Config& config) {
  Change change{.databases = wanted_by(config)};
  std::set<std::string> claimed;
  for (const DatabaseSpec& spec : change.databases) {
    const DatabaseConfig& database = spec.config;
    try {
      const auto entry = entries_.find(database.name);
      if (entry == entries_.end()) {
        change.opened[database.name] = disk_.open(database);
      } else if (entry->second.usage.on_disk != database.spool.on_disk) {
        throw std::runtime_error("turning its spool on or off needs a restart");
      }
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("database {}: {}", database.name, error.what()));
    }
    if (database.spool.on_disk) claimed.insert(database.name);
  }
  change.unclaimed = disk_.find_unclaimed(claimed);
  for (const DatabaseSpec& spec : change.databases) {
    if (spec.config.spool.on_disk) disk_.record_owner(spec.config.name, spec.owner());
  }
  return change;
}

std::vector<DatabaseSpec> DatabaseRegistry::wanted_by(const Config& config) {
  std::vector<DatabaseSpec> wanted;
  std::set<std::string> known;
  for (const DatabaseConfig& database : config.databases) {
    wanted.push_back({database});
    known.insert(database.name);
  }
  if (!config.database_template) return wanted;

  for (const auto& [name, entry] : entries_) {
    if (!known.insert(name).second || !entry.is_from_template()) continue;
    DatabaseSpec spec = from_template(*config.database_template, name, *entry.owner.template_policy);
    if (!entry.usage.on_disk || may_inherit(spec, entry.owner)) wanted.push_back(std::move(spec));
  }
  std::ranges::move(disk_.left_by_template(*config.database_template, known), std::back_inserter(wanted));
  return wanted;
}

void DatabaseRegistry::apply(const Config& config, Change change) {
  template_ = config.database_template;
  max_from_template_ = config.max_databases;
  no_place_until_ = {};

  std::set<std::string_view> wanted;
  for (const DatabaseSpec& spec : change.databases) wanted.insert(spec.config.name);
  for (auto& [name, entry] : entries_) {
    if (entry.is_active && !wanted.contains(name)) pause(entry);
  }
  by_upstream_name_.clear();
  active_from_template_ = 0;
  for (const DatabaseSpec& spec : change.databases) {
    const Entry& entry = activate(spec, change.opened[spec.config.name]);
    if (entry.is_from_template()) continue;
    const auto [place, is_first] = by_upstream_name_.emplace(spec.config.upstream_name, &entry);
    if (!is_first) place->second = nullptr;
  }
  const std::scoped_lock lock(mutex_);
  unclaimed_ = std::move(change.unclaimed);
}

// `opened` is null for one that is open already.
DatabaseRegistry::Entry& DatabaseRegistry::activate(const DatabaseSpec& spec,
                                                    const std::shared_ptr<Database>& opened) {
  const std::string& name = spec.config.name;
  assert(entries_.contains(name) == (opened == nullptr));
  std::unique_lock lock(mutex_);
  const auto [place, is_new] = entries_.try_emplace(name, opened, spec.config.spool.on_disk);
  Entry& entry = place->second;
  entry.is_active = true;
  if (entry.usage.on_disk) unclaimed_.erase(name);
  lock.unlock();

  entry.owner = spec.owner();
  if (entry.is_from_template()) ++active_from_template_;
  entry.database->configure(spec.config);
  if (is_new) entry.database->start();
  return entry;
}

void DatabaseRegistry::pause(Entry& entry) {
  // Lines that are only in memory still get their chance.
  if (entry.usage.on_disk) entry.database->pause();
  const std::scoped_lock lock(mutex_);
  entry.is_active = false;
}

// The caller must have it closed.
std::shared_ptr<Database> DatabaseRegistry::remove(const std::string& name) {
  std::unique_lock lock(mutex_);
  const Entry entry = std::move(entries_.extract(name).mapped());
  lock.unlock();
  assert(!entry.is_leased());
  if (entry.is_active) --active_from_template_;
  entry.database->stop(Clock::now());
  return entry.database;
}

DatabaseLease DatabaseRegistry::configured(const std::string& name) const {
  if (const auto own = entries_.find(name); own != entries_.end() && own->second.is_active) {
    return own->second.is_from_template() ? nullptr : own->second.lease();
  }
  const auto other = by_upstream_name_.find(name);
  return other != by_upstream_name_.end() && other->second != nullptr ? other->second->lease() : nullptr;
}

void DatabaseRegistry::note_write(const Database& database) {
  if (is_stopping_) return;
  if (written_to_.empty()) record_check_.set(records_checked_ + record_check_interval);
  written_to_.insert(database.name());
}

// The state directory may be deleted at any time, and a record may have met a full disk.
void DatabaseRegistry::check_records() {
  tasks_.add([this] {
    records_checked_ = Clock::now();
    return SerialTasks::Steps{[this, names = std::exchange(written_to_, {}), is_last = is_stopping_] {
      const bool checks_all = disk_.restore_lock() || is_last;
      for (const auto& [name, entry] : entries_) {
        if (entry.usage.on_disk && (checks_all || names.contains(name))) {
          disk_.record_owner(name, entry.owner);
        }
      }
    }};
  });
}

std::vector<std::shared_ptr<Database>> DatabaseRegistry::stop() {
  is_stopping_ = true;
  record_check_.cancel();
  check_records();
  std::vector<std::shared_ptr<Database>> all;
  for (const auto& [name, entry] : entries_) all.push_back(entry.database);
  return all;
}

std::vector<std::shared_ptr<Database>> DatabaseRegistry::active() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Database>> databases;
  for (const auto& [name, entry] : entries_) {
    if (entry.is_active) databases.push_back(entry.database);
  }
  return databases;
}

std::vector<std::string> DatabaseRegistry::unclaimed_spools() const {
  const std::scoped_lock lock(mutex_);
  std::set<std::string> names = unclaimed_;
  // Lines that were on their way during a reload reach a spool after it has been paused.
  for (const auto& [name, entry] : entries_) {
    if (!entry.is_active && entry.usage.on_disk && entry.database->stats().lines_pending > 0) {
      names.insert(name);
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace spillway
