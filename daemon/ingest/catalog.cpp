#include "ingest/catalog.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"

namespace spillway {
namespace {

std::string with_policy(const std::string& database, const std::string& policy) {
  return policy.empty() ? database : database + '/' + policy;
}

DatabaseConfig fill_in(DatabaseConfig config, const std::string& name, const std::string& policy) {
  config.name = name;
  if (config.upstream_name.empty()) {
    config.upstream_name = policy.empty() ? name : name.substr(0, name.size() - policy.size() - 1);
  }
  if (config.connection.api != Api::v1) {
    config.upstream_name = with_policy(config.upstream_name, policy);
  } else if (!policy.empty()) {
    config.write.retention_policy = policy;
  }
  return config;
}

Catalog::Miss cannot_honour(const std::string& database, const std::string& policy) {
  return {400,
          fmt::format(
              "database \"{0}\" is not set up for the retention policy \"{1}\". Leave it out, set "
              "write_opts.retention_policy, or add a database \"{0}/{1}\" that sets it and `database: {0}`",
              database, policy)};
}

}  // namespace

Catalog::Entry::Entry(Catalog& catalog, const DatabaseConfig& config)
    : database(
          std::make_shared<Database>(config, catalog.state_, catalog.reporter_, catalog.threads_,
                                     [&catalog] { catalog.threads_.ingest.post(catalog.room_was_made_); })),
      inlet(catalog.threads_.ingest, *database, catalog.room_was_made_) {}

Catalog::Catalog(Threads& threads, const StateDirectory& state, Reporter& reporter,
                 std::function<void()> room_was_made)
    : threads_(threads), state_(state), reporter_(reporter), room_was_made_(std::move(room_was_made)) {}

std::map<std::string, Catalog::Wanted> Catalog::wanted_by(const Config& config) const {
  std::map<std::string, Wanted> wanted;
  for (const DatabaseConfig& database : config.databases) wanted[database.name] = {database};
  if (!config.database_template) return wanted;

  const auto want = [&](const std::string& name, const std::optional<std::string>& policy) {
    if (policy) wanted.insert({name, {fill_in(*config.database_template, name, *policy), policy}});
  };
  for (const auto& [name, entry] : entries_) want(name, entry->template_policy);
  if (!state_.locked() || !config.database_template->spool.on_disk) return wanted;
  for (const std::string& name : state_.databases()) {
    // An empty one would only use up a place under max_databases.
    if (!entries_.contains(name) && state_.holds_lines(name)) want(name, state_.template_policy(name));
  }
  return wanted;
}

void Catalog::prepare(const Config& config) {
  std::erase_if(entries_, [](const auto& entry) { return !entry.second->started; });
  prepared_ = wanted_by(config);
  for (const auto& [name, wanted] : prepared_) open(wanted);
}

void Catalog::open(const Wanted& wanted) {
  const DatabaseConfig& config = wanted.config;
  try {
    if (config.spool.on_disk && !state_.locked()) {
      throw std::runtime_error("the state directory cannot be written");
    }
    const auto entry = entries_.find(config.name);
    if (entry == entries_.end()) {
      entries_.emplace(config.name, std::make_unique<Entry>(*this, config));
    } else if (entry->second->database->config()->spool.on_disk != config.spool.on_disk) {
      throw std::runtime_error("turning its spool on or off needs a restart");
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("database {}: {}", config.name, error.what()));
  }
}

void Catalog::apply(const Config& config) {
  template_ = config.database_template;
  max_from_template_ = config.max_databases;
  for (const auto& [name, entry] : entries_) {
    if (prepared_.contains(name) || !std::exchange(entry->active, false)) continue;
    // Lines that are only in memory still get their chance.
    if (entry->database->config()->spool.on_disk) entry->database->pause();
  }
  for (const auto& [name, wanted] : std::exchange(prepared_, {})) activate(wanted);
  publish();

  std::vector<std::string> unclaimed;
  for (const std::string& name : state_.locked() ? state_.databases() : std::vector<std::string>()) {
    const auto entry = entries_.find(name);
    if (entry != entries_.end() && entry->second->active &&
        entry->second->database->config()->spool.on_disk) {
      continue;
    }
    if (!state_.holds_waiting_lines(name)) continue;
    spdlog::warn(
        "no database claims the spool in {}, so its lines are not sent. Configure a database named "
        "\"{}\", or delete it",
        state_.spool_of(name).native(), name);
    unclaimed.push_back(name);
  }
  const std::scoped_lock lock(mutex_);
  unclaimed_ = std::move(unclaimed);
}

void Catalog::activate(const Wanted& wanted) {
  Entry& entry = *entries_.at(wanted.config.name);
  try {
    if (wanted.config.spool.on_disk) state_.set_template_policy(wanted.config.name, wanted.template_policy);
  } catch (const std::system_error& error) {
    spdlog::error("{}: {}; after a restart its spool may be unclaimed", wanted.config.name, error.what());
  }
  entry.template_policy = wanted.template_policy;
  entry.active = true;
  entry.database->configure(wanted.config);
  if (!std::exchange(entry.started, true)) entry.database->start();
}

void Catalog::publish() {
  const std::scoped_lock lock(mutex_);
  active_.clear();
  for (const auto& [name, entry] : entries_) {
    if (!entry->active) continue;
    active_.push_back(entry->database.get());
    std::erase(unclaimed_, name);
  }
}

Inlet* Catalog::find(const std::string& name) {
  const auto is_configured = [](const Entry& entry) { return entry.active && !entry.template_policy; };
  const auto own = entries_.find(name);
  if (own != entries_.end() && own->second->active) {
    return is_configured(*own->second) ? &own->second->inlet : nullptr;
  }

  Inlet* found = nullptr;
  for (const auto& [key, entry] : entries_) {
    if (!is_configured(*entry) || entry->database->config()->upstream_name != name) continue;
    if (std::exchange(found, &entry->inlet) != nullptr) return nullptr;  // Ambiguous.
  }
  return found;
}

std::variant<Inlet*, Catalog::Miss> Catalog::for_request(const std::string& name, const std::string& policy) {
  if (Inlet* inlet = find(with_policy(name, policy))) return inlet;
  if (Inlet* inlet = policy.empty() ? nullptr : find(name)) {
    if (inlet->database().config()->write.retention_policy == policy) return inlet;
    return cannot_honour(name, policy);
  }
  if (!template_) return Miss{404, fmt::format("database not found: \"{}\"", name)};
  return from_template(name, policy == template_->write.retention_policy ? "" : policy);
}

std::variant<Inlet*, Catalog::Miss> Catalog::from_template(const std::string& database,
                                                           const std::string& policy) {
  const std::string name = with_policy(database, policy);
  if (const auto entry = entries_.find(name); entry != entries_.end() && entry->second->active) {
    if (entry->second->template_policy == policy) return &entry->second->inlet;
    return Miss{400, fmt::format("\"{}\" is already in use with another retention policy", name)};
  }
  if (!StateDirectory::fits_in_a_path(name) || !is_utf8(name) || has_control(name)) {
    return Miss{400, "a database's name must be one short line of UTF-8"};
  }
  if (!policy.empty() && template_->connection.api == Api::victoriametrics) {
    return cannot_honour(database, policy);
  }
  const auto is_made = [](const auto& entry) {
    return entry.second->active && entry.second->template_policy;
  };
  if (std::cmp_greater_equal(std::ranges::count_if(entries_, is_made), max_from_template_)) {
    return Miss{404, fmt::format("database not found: \"{}\", and max_databases ({}) is reached", name,
                                 max_from_template_)};
  }

  const Wanted wanted{fill_in(*template_, name, policy), policy};
  try {
    open(wanted);
  } catch (const std::runtime_error& error) {
    return Miss{503, error.what()};
  }
  activate(wanted);
  publish();
  spdlog::info("{}: made from the \"*\" template", name);
  return &named(name);
}

std::vector<Inlet*> Catalog::all() {
  std::vector<Inlet*> inlets;
  for (const auto& [name, entry] : entries_) {
    if (entry->started) inlets.push_back(&entry->inlet);
  }
  return inlets;
}

std::vector<Database*> Catalog::active() const {
  const std::scoped_lock lock(mutex_);
  return active_;
}

std::vector<std::string> Catalog::unclaimed_spools() const {
  const std::scoped_lock lock(mutex_);
  return unclaimed_;
}

}  // namespace spillway
