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

std::unexpected<DatabaseRegistry::Refusal> refuse(RefusalKind kind, std::string message) {
  return std::unexpected(DatabaseRegistry::Refusal{kind, std::move(message)});
}

std::unexpected<DatabaseRegistry::Refusal> cannot_honour(const std::string& database,
                                                         const std::string& policy) {
  return refuse(
      RefusalKind::unusable_name,
      fmt::format(
          "database \"{0}\" is not set up for the retention policy \"{1}\". Leave it out, set "
          "write_opts.retention_policy, or add a database \"{0}/{1}\" that sets it and `database: {0}`",
          database, policy));
}

}  // namespace

struct DatabaseRegistry::Opening {
  const std::string& name() const { return replicas.front().config.name_for_senders(); }

  std::vector<DatabaseSpec> replicas;
  Opened to_close;
  std::vector<DatabaseSpec> to_open;
  Opened opened;
  std::vector<std::string> set_aside;
  std::string error;
};

std::optional<DatabaseRegistry::Found> DatabaseRegistry::find(const std::string& name,
                                                              const std::string& policy) {
  if (DatabaseLease database = configured(with_policy(name, policy))) return database;
  if (DatabaseLease database = policy.empty() ? nullptr : configured(name)) {
    if (honours_policy(*database->config(), policy)) return database;
    return cannot_honour(name, policy);
  }
  if (template_.empty()) {
    return refuse(RefusalKind::unknown_name, fmt::format("database not found: \"{}\"", name));
  }

  const std::string own_policy = template_policy_for(policy);
  const std::string full_name = with_policy(name, own_policy);
  if (const auto found = groups_.find(full_name); found != groups_.end()) {
    const Group& group = found->second;
    if (!group.template_policy()) return group.lease();
    if (group.template_policy() != own_policy) {
      return refuse(RefusalKind::unusable_name,
                    fmt::format("\"{}\" is already in use with another retention policy", full_name));
    }
    for (Entry* replica : group.replicas) replica->usage.last_named = Clock::now();
    return group.lease();
  }
  if (const auto checked = check_new_name(full_name); !checked) return std::unexpected(checked.error());
  const auto lacks_policies = [](const DatabaseConfig& it) {
    return it.connection.api == Api::victoriametrics;
  };
  if (!own_policy.empty() && std::ranges::any_of(template_, lacks_policies)) {
    return cannot_honour(name, policy);
  }
  return std::nullopt;
}

// The template's own policy makes no separate database.
std::string DatabaseRegistry::template_policy_for(const std::string& policy) const {
  return honours_policy(template_.front(), policy) ? "" : policy;
}

std::expected<void, DatabaseRegistry::Refusal> DatabaseRegistry::check_new_name(
    const std::string& name) const {
  const auto is_taken = [&](const std::string& it) {
    const auto entry = entries_.find(it);
    return groups_.contains(it) || (entry != entries_.end() && entry->second.is_active);
  };
  for (const DatabaseConfig& settings : template_) {
    const std::string suffix = settings.replica_of.empty() ? "" : replica_name("", settings.connection.name);
    if (!StateDirectory::fits_in_a_path(name + suffix) || !is_utf8(name) || has_control(name)) {
      return refuse(RefusalKind::unusable_name, "a database's name must be one short line of UTF-8");
    }
    if (is_taken(name) || is_taken(name + suffix) || (!suffix.empty() && name.ends_with(suffix))) {
      return refuse(
          RefusalKind::unusable_name,
          fmt::format("\"{}\" clashes with the name of a replica; senders use NAME, not NAME@CONNECTION",
                      name));
    }
  }
  return {};
}

void DatabaseRegistry::open(const std::string& name, const std::string& policy,
                            std::function<void(Found)> callback) {
  tasks_.add([this, name, policy, callback = std::move(callback)]() -> SerialTasks::Steps {
    // An earlier task may have opened it, or changed the configuration.
    std::optional<Found> found = find(name, policy);
    const auto opening = std::make_shared<Opening>();
    if (!found) {
      const std::string own_policy = template_policy_for(policy);
      opening->replicas = replicas_from_template(template_, with_policy(name, own_policy), own_policy);
      found = begin_opening(*opening);
    }
    if (found) return {nullptr, [callback, found] { callback(*found); }};

    const auto work = [this, opening] {
      try {
        for (const auto& [spool, database] : std::exchange(opening->to_close, {})) {
          disk_.close(spool, *database);
        }
        for (const DatabaseSpec& spec : opening->to_open) {
          if (auto new_name = disk_.set_aside_foreign_lines(spec)) opening->set_aside.push_back(*new_name);
          opening->opened[spec.config.name] = disk_.open_for_template(spec);
        }
      } catch (const std::runtime_error& error) {
        opening->error = error.what();
      }
    };
    return {work, [this, opening, callback] { callback(finish_opening(*opening)); }};
  });
}

// Returns the answer if it needs no disk.
std::optional<DatabaseRegistry::Found> DatabaseRegistry::begin_opening(Opening& opening) {
  if (is_stopping_) return refuse(RefusalKind::unavailable, "spillway is stopping");

  // A reload may have paused a database of this name. If that has a spool, the spool's record decides.
  for (const DatabaseSpec& spec : opening.replicas) {
    const auto place = entries_.find(spec.config.name);
    const Entry* paused = place == entries_.end() ? nullptr : &place->second;
    if (paused != nullptr && !paused->usage.on_disk && !spec.config.spool.on_disk) {
      continue;  // It is resumed.
    }
    if (paused != nullptr &&
        (paused->is_leased() || (!paused->usage.on_disk && paused->database->stats().lines_pending > 0))) {
      return refuse(RefusalKind::unavailable,
                    fmt::format("\"{}\" is still busy under the previous configuration", opening.name()));
    }
    opening.to_open.push_back(spec);
  }
  if (!make_place(opening)) {
    return refuse(RefusalKind::unknown_name,
                  fmt::format("database not found: \"{}\", and max_databases ({}) is reached", opening.name(),
                              max_from_template_));
  }
  for (const DatabaseSpec& spec : opening.to_open) {
    const std::string& name = spec.config.name;
    if (entries_.contains(name)) opening.to_close[name] = remove(name);
  }
  return std::nullopt;
}

bool DatabaseRegistry::make_place(Opening& opening) {
  if (active_from_template_ < max_from_template_) return true;
  const Instant now = Clock::now();
  if (now < no_place_until_) return false;

  std::size_t places = 0;
  const Group* longest_idle = nullptr;
  const auto last_named = [](const Group& group) { return group.replicas.front()->usage.last_named; };
  for (const auto& [name, group] : groups_) {
    if (!group.template_policy()) continue;
    PlaceUse place_use = PlaceUse::can_be_closed;
    for (Entry* replica : group.replicas) {
      replica->usage.is_leased = replica->is_leased();
      place_use = std::min(place_use, place_use_of(replica->usage, replica->database->stats(), now));
    }
    if (place_use == PlaceUse::holds_a_place) ++places;
    if (place_use != PlaceUse::can_be_closed) continue;
    if (longest_idle == nullptr || last_named(group) < last_named(*longest_idle)) longest_idle = &group;
  }
  const bool may_grow = active_from_template_ < max_from_template_ + max_without_a_place;
  if (places >= max_from_template_ || (longest_idle == nullptr && !may_grow)) {
    no_place_until_ = now + place_search_interval;
    return false;
  }
  if (longest_idle == nullptr) return true;

  const Group idle = std::move(groups_.extract(groups_.find(longest_idle->name)).mapped());
  --active_from_template_;
  spdlog::info("{}: empty and idle, so its place goes to {}", idle.name, opening.name());
  for (const Entry* replica : idle.replicas) {
    const std::string name = replica->database->name();
    opening.to_close[name] = remove(name);
  }
  return true;
}

DatabaseRegistry::Found DatabaseRegistry::finish_opening(Opening& opening) {
  std::unique_lock lock(mutex_);
  unclaimed_.insert_range(opening.set_aside);
  lock.unlock();
  if (!opening.error.empty()) {
    return refuse(RefusalKind::unavailable, fmt::format("database {}: {}", opening.name(), opening.error));
  }
  if (is_stopping_) return refuse(RefusalKind::unavailable, "spillway is stopping");

  const Group& group = activate(opening.replicas, opening.opened);
  for (Entry* replica : group.replicas) replica->usage.last_named = Clock::now();
  spdlog::info("{}: made from the \"*\" template", group.name);
  return group.lease();
}

}  // namespace spillway
