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
  std::map<std::string, RegistryPlan::Spool> open;
  for (const auto& [name, entry] : entries_) open[name] = {entry.owner, entry.database, entry.is_active};
  return RegistryPlan::carry_out(disk_, config, std::move(open));
}

void DatabaseRegistry::apply(const Config& config, Change change) {
  template_ = config.database_template;
  max_from_template_ = config.max_databases;
  no_place_until_ = {};
  for (const Renaming& renaming : change.renamings) rename(renaming);

  std::set<std::string_view> wanted;
  for (const RegistryPlan::Replicas& replicas : change.databases) {
    for (const DatabaseSpec& spec : replicas) wanted.insert(spec.config.name);
  }
  for (auto& [name, entry] : entries_) {
    if (entry.is_active && !wanted.contains(name)) pause(entry);
  }
  const std::unordered_map<std::string, Group> before = std::exchange(groups_, {});
  by_upstream_name_.clear();
  active_from_template_ = 0;
  for (const RegistryPlan::Replicas& replicas : change.databases) {
    Group& group = activate(replicas, change.opened);
    const auto old = before.find(group.name);
    if (old != before.end() && old->second.replicas == group.replicas) {
      group.destination = old->second.destination;
    }
    if (!group.template_policy()) by_upstream_name_.emplace(replicas.front().config.upstream_name, &group);
  }
  const std::scoped_lock lock(mutex_);
  unclaimed_ = std::move(change.unclaimed);
}

void DatabaseRegistry::rename(const Renaming& renaming) {
  const std::scoped_lock lock(mutex_);
  auto entry = entries_.extract(renaming.from);
  if (!entry) return;
  entry.key() = renaming.to;
  entry.mapped().owner = renaming.owner;
  entries_.insert(std::move(entry));
}

DatabaseRegistry::Group& DatabaseRegistry::activate(std::span<const DatabaseSpec> replicas,
                                                    const Opened& opened) {
  const std::string& name = replicas.front().config.name_for_senders();
  assert(!groups_.contains(name));
  Group& group = groups_[name] = {.name = name};
  Destination::Replicas databases;
  for (const DatabaseSpec& spec : replicas) {
    databases.push_back(group.replicas.emplace_back(&activate_replica(spec, opened))->database);
  }
  for (const auto& database : databases) database->set_replicas(databases);
  if (group.template_policy()) ++active_from_template_;
  return group;
}

// `opened` lacks one that was open already.
DatabaseRegistry::Entry& DatabaseRegistry::activate_replica(const DatabaseSpec& spec, const Opened& opened) {
  const std::string& name = spec.config.name;
  const bool is_new = !entries_.contains(name);
  std::unique_lock lock(mutex_);
  if (is_new) entries_.try_emplace(name, opened.at(name), spec.config.spool.on_disk);
  Entry& entry = entries_.at(name);
  entry.is_active = true;
  if (entry.usage.on_disk) unclaimed_.erase(name);
  lock.unlock();

  entry.owner = spec.owner();
  entry.database->configure(spec.config);
  if (is_new) entry.database->start();
  return entry;
}

void DatabaseRegistry::pause(Entry& entry) {
  // Lines that are only in memory still get their chance.
  if (entry.usage.on_disk) entry.database->pause();
  entry.database->set_replicas({});
  const std::scoped_lock lock(mutex_);
  entry.is_active = false;
}

// The caller must have it closed.
std::shared_ptr<Database> DatabaseRegistry::remove(const std::string& name) {
  std::unique_lock lock(mutex_);
  const Entry entry = std::move(entries_.extract(name).mapped());
  lock.unlock();
  assert(!entry.is_leased());
  entry.database->stop(Clock::now());
  return entry.database;
}

DatabaseLease DatabaseRegistry::Group::lease() const {
  if (DatabaseLease held = destination.lock()) return held;
  Destination::Replicas leases(replicas.size());
  std::ranges::transform(replicas, leases.begin(), &Entry::lease);
  std::ranges::sort(leases);  // Their queues are locked in this order, whichever way a reload lists them.
  auto made = std::make_shared<const Destination>(name, std::move(leases));
  destination = made;
  return made;
}

DatabaseLease DatabaseRegistry::configured(const std::string& name) const {
  if (const auto own = groups_.find(name); own != groups_.end()) {
    return own->second.template_policy() ? nullptr : own->second.lease();
  }
  return by_upstream_name_.count(name) == 1 ? by_upstream_name_.find(name)->second->lease() : nullptr;
}

std::vector<DatabaseLease> DatabaseRegistry::configured_for_upstream(const std::string& name) const {
  std::vector<DatabaseLease> found;
  const auto [first, end] = by_upstream_name_.equal_range(name);
  for (auto entry = first; entry != end; ++entry) found.push_back(entry->second->lease());
  return found;
}

std::vector<DatabaseLease> DatabaseRegistry::all() const {
  std::vector<DatabaseLease> found;
  for (const auto& [name, group] : groups_) found.push_back(group.lease());
  return found;
}

// As a task, so that no reload moves their spools meanwhile.
void DatabaseRegistry::create_when_missing(std::vector<DatabaseLease> databases,
                                           std::function<void(const std::string&)> callback) {
  const auto failure = std::make_shared<std::string>();
  const auto work = [failure, databases = std::move(databases)] {
    try {
      for (const DatabaseLease& database : databases) {
        for (const auto& replica : database->replicas()) replica->create_when_missing();
      }
    } catch (const std::system_error& error) {
      *failure = error.code().message();
    }
  };
  tasks_.add([work, failure, callback = std::move(callback)] {
    return SerialTasks::Steps{work, [failure, callback] { callback(*failure); }};
  });
}

void DatabaseRegistry::note_write(const Destination& database) {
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
        if (entry.usage.on_disk && (checks_all || names.contains(entry.owner.replica_of.value_or(name)))) {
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
  return {std::from_range, names};
}

}  // namespace spillway
