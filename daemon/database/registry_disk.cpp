#include "database/registry_disk.hpp"

#include <spdlog/spdlog.h>

namespace spillway {

std::shared_ptr<Database> RegistryDisk::open(const DatabaseConfig& config) {
  if (config.spool.on_disk && !state_.locked()) {
    throw std::runtime_error("the state directory cannot be written");
  }
  return std::make_shared<Database>(config, context_, room_was_made_);
}

std::shared_ptr<Database> RegistryDisk::open_for_template(const DatabaseSpec& spec) {
  if (spec.config.spool.on_disk && state_.locked()) state_.set_owner(spec.config.name, spec.owner());
  return open(spec.config);
}

std::optional<std::string> RegistryDisk::set_aside_foreign_lines(const DatabaseSpec& spec) {
  const std::string& name = spec.config.name;
  if (!spec.config.spool.on_disk || !state_.locked()) return std::nullopt;
  if (may_inherit(spec, state_.owner_of(name)) || !state_.holds_lines(name)) return std::nullopt;
  std::string new_name = state_.set_aside(state_.directories_of(name), name);
  spdlog::warn(
      "{0}: its spool was written for another connection or database, and is now the unclaimed spool "
      "\"{1}\". To send those lines, configure a database named \"{1}\" and set its `connection` and "
      "`database`",
      name, new_name);
  return new_name;
}

void RegistryDisk::close(const std::string& name, Database& database) {
  while (!database.is_finished()) std::this_thread::sleep_for(1ms);
  database.close();
  try {
    if (state_.locked()) state_.remove_if_empty(name);
  } catch (const std::system_error& error) {
    spdlog::warn("{}: {}", name, error.what());
  }
}

std::map<std::string, SpoolOwner> RegistryDisk::owners() const {
  std::map<std::string, SpoolOwner> owners;
  if (!state_.locked()) return owners;
  for (const std::string& name : state_.databases()) owners[name] = state_.owner_of(name);
  return owners;
}

std::set<std::string> RegistryDisk::find_unclaimed(const std::map<std::string, SpoolOwner>& claimed) const {
  std::set<std::string> unclaimed;
  if (!state_.locked()) return unclaimed;
  for (const std::string& name : state_.databases()) {
    if (claimed.contains(name) || !state_.holds_waiting_lines(name)) continue;
    spdlog::warn(
        "no database claims the spool in {}, so its lines are not sent. Configure a database named "
        "\"{}\", or delete it",
        state_.spool_of(name).native(), name);
    unclaimed.insert(name);
  }
  return unclaimed;
}

bool RegistryDisk::restore_lock() {
  if (!state_.lock_is_lost()) return false;
  try {
    state_.lock();
    spdlog::warn("the state directory was deleted while in use, and has been made again");
  } catch (const std::runtime_error& error) {
    if (complaints_.allows()) spdlog::error("{}", error.what());
  }
  return true;
}

void RegistryDisk::record_owner(const std::string& name, const SpoolOwner& owner) {
  try {
    state_.set_owner(name, owner);
  } catch (const std::system_error& error) {
    if (!complaints_.allows()) return;
    spdlog::error("{}: {}. Until that succeeds, a restart may leave its spool unclaimed", name, error.what());
  }
}

}  // namespace spillway
