#include "database/registry_plan.hpp"

#include <spdlog/spdlog.h>

namespace spillway {

RegistryPlan::Change RegistryPlan::carry_out(RegistryDisk& disk, const Config& config,
                                             std::map<std::string, Spool> open) {
  RegistryPlan plan(disk, config, std::move(open));
  try {
    plan.rename_spools();
    plan.add_listed_databases();
    plan.add_template_databases();
    plan.open_databases();
  } catch (const std::runtime_error&) {
    plan.undo_renamings();
    throw;
  }
  return std::move(plan.change_);
}

RegistryPlan::RegistryPlan(RegistryDisk& disk, const Config& config, std::map<std::string, Spool> open)
    : disk_(disk), state_(disk.state()), config_(config), spools_(std::move(open)) {
  for (auto& [name, owner] : disk_.owners()) spools_.try_emplace(name, Spool{std::move(owner)});
}

void RegistryPlan::rename_spools() {
  std::vector<Renaming> renamings;
  for (const auto& [name, spool] : spools_) {
    if (auto renaming = renaming_for(name, spool.owner, config_)) renamings.push_back(std::move(*renaming));
  }
  // A database named "a@b" must make way before "a" can take that name.
  std::ranges::reverse(renamings);
  for (const Renaming& renaming : renamings) {
    if (!spools_.contains(renaming.from) || !vacate(renaming.to, renaming.from)) continue;
    const Renaming undo_step{renaming.to, renaming.from, spools_.at(renaming.from).owner};
    move(renaming);
    undo_steps_.push_back(undo_step);
    change_.renamings.push_back(renaming);
    spdlog::info("{}: takes over the spool of {}", renaming.to, renaming.from);
  }
}

// Frees a name for the spool `for_spool`, and returns whether it could. If the spool that has the name holds
// lines, both keep their names, and the one that is not configured shows as unclaimed.
bool RegistryPlan::vacate(const std::string& name, const std::string& for_spool) {
  const auto occupant = spools_.find(name);
  if (occupant == spools_.end()) return true;
  const bool is_worth_it = spools_.at(for_spool).is_active || holds_lines(for_spool);
  if (!is_worth_it || occupant->second.is_active || holds_lines(name) || !state_.locked()) return false;

  if (occupant->second.database) {
    SpoolOwner owner = occupant->second.owner;
    owner.template_policy = owner.replica_of = std::nullopt;
    const std::string new_name = state_.set_aside(directories_of(name), name);
    undo_steps_.push_back({new_name, name, occupant->second.owner});
    change_.renamings.push_back({name, new_name, owner});
    spools_[new_name] = {owner, occupant->second.database};
  } else {
    state_.remove_if_empty(name);
  }
  spools_.erase(occupant);
  return true;
}

// A spool with the name of a replica is never without its record, wherever a crash falls.
void RegistryPlan::move(const Renaming& renaming) {
  const auto& [from, to, owner] = renaming;
  if (state_.locked()) {
    if (owner.replica_of) state_.set_owner(from, owner);
    state_.move(directories_of(from), to);
    if (owner.connection) disk_.record_owner(to, owner);
  }
  auto spool = spools_.extract(from);
  spool.key() = to;
  spool.mapped().owner = owner;
  spools_.insert(std::move(spool));
}

void RegistryPlan::undo_renamings() noexcept {
  for (; !undo_steps_.empty(); undo_steps_.pop_back()) try_to([&] { move(undo_steps_.back()); });
}

void RegistryPlan::add_listed_databases() {
  const std::string* previous = nullptr;
  for (const DatabaseConfig& replica : config_.databases) {
    if (previous == nullptr || *previous != replica.name_for_senders()) change_.databases.emplace_back();
    change_.databases.back().push_back({replica});
    previous = &replica.name_for_senders();
  }
}

// Those that the template made, in this run or an earlier one, and whose lines it may still send.
void RegistryPlan::add_template_databases() {
  std::set<std::string> added;
  for (const auto& [spool_name, spool] : spools_) {
    const std::string name = spool.owner.replica_of.value_or(spool_name);
    if (!spool.owner.template_policy || added.contains(name)) continue;
    Replicas replicas = replicas_from_template(config_.database_template, name, *spool.owner.template_policy);
    if (!is_left_for_template(replicas)) continue;
    added.insert(name);
    change_.databases.push_back(std::move(replicas));
  }
}

bool RegistryPlan::is_left_for_template(const Replicas& replicas) const {
  bool is_in_use = false;
  for (const DatabaseSpec& replica : replicas) {
    const DatabaseConfig& wanted = replica.config;
    const auto is_in_the_way = [&](const DatabaseConfig& listed) {
      return listed.answers_to(wanted.name) || listed.answers_to(wanted.name_for_senders());
    };
    if (std::ranges::any_of(config_.databases, is_in_the_way) ||
        !StateDirectory::fits_in_a_path(wanted.name)) {
      return false;
    }
    const auto found = spools_.find(wanted.name);
    if (found == spools_.end()) continue;
    const auto& [owner, database, is_active] = found->second;
    const bool is_heir = may_inherit(replica, owner);
    if (database && database->config()->spool.on_disk && !is_heir) return false;
    is_in_use = is_in_use || database || (is_heir && wanted.spool.on_disk && holds_lines(wanted.name));
  }
  return is_in_use;
}

void RegistryPlan::open_databases() {
  std::map<std::string, SpoolOwner> claims;
  for (const Replicas& replicas : change_.databases) {
    for (const DatabaseSpec& spec : replicas) {
      const DatabaseConfig& wanted = spec.config;
      const std::shared_ptr<Database>& running = spools_[wanted.name].database;
      try {
        if (!running) {
          if (spec.template_policy) disk_.set_aside_foreign_lines(spec);
          change_.opened[wanted.name] = disk_.open(wanted);
        } else if (running->config()->spool.on_disk != wanted.spool.on_disk) {
          throw std::runtime_error("turning its spool on or off needs a restart");
        }
      } catch (const std::runtime_error& error) {
        throw std::runtime_error(fmt::format("database {}: {}", wanted.name, error.what()));
      }
      if (wanted.spool.on_disk) claims[wanted.name] = spec.owner();
    }
  }
  change_.unclaimed = disk_.find_unclaimed(claims);
  for (const auto& [name, owner] : claims) disk_.record_owner(name, owner);
}

bool RegistryPlan::holds_lines(const std::string& name) const {
  const std::shared_ptr<Database>& database = spools_.at(name).database;
  return (database && database->stats().lines_pending > 0) || (state_.locked() && state_.holds_lines(name));
}

Directories RegistryPlan::directories_of(const std::string& name) const {
  const std::shared_ptr<Database>& database = spools_.at(name).database;
  return database ? database->directories() : state_.directories_of(name);
}

}  // namespace spillway
