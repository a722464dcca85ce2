// How the registry finds the database that a request names, and makes one from the template.
#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "database/registry.hpp"

namespace spillway {
namespace {

using RefusalKind = DatabaseRegistry::Refusal::Kind;

// A sender that makes up names must not grow the daemon without end.
constexpr std::size_t max_without_a_place = 256;
// Looking for a place asks every database, so a refused sender must not cause it with each request.
constexpr Millis place_search_interval = 100ms;

DatabaseRegistry::Refusal cannot_honour(const std::string& database, const std::string& policy) {
  return {RefusalKind::unusable_name,
          fmt::format(
              "database \"{0}\" is not set up for the retention policy \"{1}\". Leave it out, set "
              "write_opts.retention_policy, or add a database \"{0}/{1}\" that sets it and `database: {0}`",
              database, policy)};
}

}  // namespace

struct DatabaseRegistry::Opening {
  DatabaseSpec spec;
  std::vector<std::shared_ptr<Database>> to_close;
  std::shared_ptr<Database> opened;
  std::string set_aside_as;
  std::string error;
};

std::optional<DatabaseRegistry::Found> DatabaseRegistry::find(const std::string& name,
                                                              const std::string& policy) {
  if (DatabaseLease database = configured(with_policy(name, policy))) return database;
  if (DatabaseLease database = policy.empty() ? nullptr : configured(name)) {
    if (database->config()->write.retention_policy == policy) return database;
    return cannot_honour(name, policy);
  }
  if (!template_) return Refusal{RefusalKind::unknown_name, fmt::format("database not found: \"{}\"", name)};

  const std::string own_policy = template_policy_for(policy);
  const std::string full_name = with_policy(name, own_policy);
  if (const auto found = entries_.find(full_name); found != entries_.end() && found->second.is_active) {
    Entry& entry = found->second;
    if (entry.owner.template_policy != own_policy) {
      return Refusal{RefusalKind::unusable_name,
                     fmt::format("\"{}\" is already in use with another retention policy", full_name)};
    }
    entry.usage.last_named = Clock::now();
    return entry.lease();
  }
  if (!StateDirectory::fits_in_a_path(full_name) || !is_utf8(full_name) || has_control(full_name)) {
    return Refusal{RefusalKind::unusable_name, "a database's name must be one short line of UTF-8"};
  }
  if (!own_policy.empty() && template_->connection.api == Api::victoriametrics) {
    return cannot_honour(name, policy);
  }
  return std::nullopt;
}

// The template's own policy makes no separate database.
std::string DatabaseRegistry::template_policy_for(const std::string& policy) const {
  return policy == template_->write.retention_policy ? "" : policy;
}

void DatabaseRegistry::open(const std::string& name, const std::string& policy,
                            std::function<void(Found)> callback) {
  tasks_.add([this, name, policy, callback = std::move(callback)]() -> SerialTasks::Steps {
    // An earlier task may have opened it, or changed the configuration.
    std::optional<Found> found = find(name, policy);
    const auto opening = std::make_shared<Opening>();
    if (!found) {
      const std::string own_policy = template_policy_for(policy);
      opening->spec = from_template(*template_, with_policy(name, own_policy), own_policy);
      found = begin_opening(*opening);
    }
    if (found) return {nullptr, [callback, found] { callback(*found); }};

    const auto work = [this, opening] {
      try {
        for (const auto& database : std::exchange(opening->to_close, {})) disk_.close(*database);
        opening->opened = disk_.open_for_template(opening->spec, opening->set_aside_as);
      } catch (const std::runtime_error& error) {
        opening->error = error.what();
      }
    };
    return {work, [this, opening, callback] { callback(finish_opening(*opening)); }};
  });
}

// Returns the answer if it needs no disk.
std::optional<DatabaseRegistry::Found> DatabaseRegistry::begin_opening(Opening& opening) {
  const DatabaseConfig& config = opening.spec.config;
  if (is_stopping_) return Refusal{RefusalKind::unavailable, "spillway is stopping"};

  // A reload may have paused a database of this name. If that has a spool, the spool's record decides.
  const auto place = entries_.find(config.name);
  const Entry* paused = place == entries_.end() ? nullptr : &place->second;
  const bool is_resumed = paused != nullptr && !paused->usage.on_disk && !config.spool.on_disk;
  if (paused != nullptr && !is_resumed &&
      (paused->is_leased() || (!paused->usage.on_disk && paused->database->stats().lines_pending > 0))) {
    return Refusal{RefusalKind::unavailable,
                   fmt::format("\"{}\" is still busy under the previous configuration", config.name)};
  }
  if (!make_place(opening)) {
    return Refusal{RefusalKind::unknown_name,
                   fmt::format("database not found: \"{}\", and max_databases ({}) is reached", config.name,
                               max_from_template_)};
  }
  if (is_resumed) return finish_opening(opening);
  if (paused != nullptr) opening.to_close.push_back(remove(config.name));
  return std::nullopt;
}

bool DatabaseRegistry::make_place(Opening& opening) {
  if (active_from_template_ < max_from_template_) return true;
  const Instant now = Clock::now();
  if (now < no_place_until_) return false;

  std::size_t places = 0;
  const Entry* longest_idle = nullptr;
  for (auto& [name, entry] : entries_) {
    if (!entry.is_active || !entry.is_from_template()) continue;
    entry.usage.is_leased = entry.is_leased();
    const Standing standing = standing_of(entry.usage, entry.database->stats(), now);
    if (standing == Standing::holds_a_place) ++places;
    if (standing != Standing::can_be_closed) continue;
    if (longest_idle == nullptr || entry.usage.last_named < longest_idle->usage.last_named) {
      longest_idle = &entry;
    }
  }
  const bool may_grow = active_from_template_ < max_from_template_ + max_without_a_place;
  if (places >= max_from_template_ || (longest_idle == nullptr && !may_grow)) {
    no_place_until_ = now + place_search_interval;
    return false;
  }
  if (longest_idle != nullptr) {
    spdlog::info("{}: empty and idle, so its place goes to {}", longest_idle->database->name(),
                 opening.spec.config.name);
    opening.to_close.push_back(remove(longest_idle->database->name()));
  }
  return true;
}

DatabaseRegistry::Found DatabaseRegistry::finish_opening(Opening& opening) {
  const std::string& name = opening.spec.config.name;
  if (!opening.set_aside_as.empty()) {
    const std::scoped_lock lock(mutex_);
    unclaimed_.insert(opening.set_aside_as);
  }
  if (!opening.error.empty()) {
    return Refusal{RefusalKind::unavailable, fmt::format("database {}: {}", name, opening.error)};
  }
  if (is_stopping_) return Refusal{RefusalKind::unavailable, "spillway is stopping"};

  Entry& entry = activate(opening.spec, opening.opened);
  entry.usage.last_named = Clock::now();
  spdlog::info("{}: made from the \"*\" template", name);
  return entry.lease();
}

}  // namespace spillway
