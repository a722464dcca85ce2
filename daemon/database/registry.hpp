#pragma once

#include <expected>
#include <map>
#include <mutex>
#include <unordered_map>

#include "database/destination.hpp"
#include "database/registry_plan.hpp"
#include "net/serial_tasks.hpp"

namespace spillway {

// Opens databases off the ingest loop, finds them by name, and lets idle ones go. One that a reload removes
// is only paused, so its counters go on if it comes back. For the ingest loop's thread, unless noted.
class DatabaseRegistry {
 public:
  // The set of databases changes only within `tasks`. `room_was_made` is called on any thread.
  DatabaseRegistry(Threads& threads, SerialTasks& tasks, StateDirectory& state, Reporter& reporter,
                   std::function<void()> room_was_made);

  // ---- Configuring: first the work of one of the tasks, and then its finish.

  using Change = RegistryPlan::Change;
  // Blocks. If it throws, nothing that runs has changed.
  Change prepare(const Config& config);
  void apply(const Config& config, Change change);

  // ---- Finding.

  struct Refusal {
    enum class Kind { unknown_name, unusable_name, unavailable };
    Kind kind = Kind::unknown_name;
    std::string message;
  };
  using Found = std::expected<DatabaseLease, Refusal>;

  // One that the configuration lists, by its name here or upstream. Null if there is none.
  DatabaseLease configured(const std::string& name) const;
  // Those that the configuration lists with this name upstream.
  std::vector<DatabaseLease> configured_for_upstream(const std::string& name) const;
  std::vector<DatabaseLease> all() const;
  // Nothing if the template has yet to make it. Then open() does so, and calls back on the loop.
  std::optional<Found> find(const std::string& name, const std::string& policy);
  void open(const std::string& name, const std::string& policy, std::function<void(Found)> callback);

  // Has a v1 server create each once it says that it is missing. Calls back on the loop, with the
  // error's text or nothing.
  void create_when_missing(std::vector<DatabaseLease> databases,
                           std::function<void(const std::string&)> callback);

  // ---- Running and stopping.

  // Lines went to this database. Soon after, the registry makes sure that its owner is still on record.
  void note_write(const Destination& database);
  // Opens no more, and checks every record once more. Returns all databases, the paused ones included.
  std::vector<std::shared_ptr<Database>> stop();

  // Any thread may call these.
  std::vector<std::shared_ptr<Database>> active() const;
  std::vector<std::string> unclaimed_spools() const;

 private:
  struct Entry {
    Entry(std::shared_ptr<Database> opened, bool on_disk);
    std::shared_ptr<Database> lease() const { return {leases, database.get()}; }
    bool is_leased() const { return leases.use_count() > 1; }

    std::shared_ptr<Database> database;
    std::shared_ptr<const std::shared_ptr<Database>> leases;  // Counts them apart from other owners.
    SpoolOwner owner;
    Usage usage;
    bool is_active = false;
  };
  // The active entries that senders know by one name.
  struct Group {
    DatabaseLease lease() const;
    const std::optional<std::string>& template_policy() const {
      return replicas.front()->owner.template_policy;
    }

    std::string name;
    std::vector<Entry*> replicas;
    mutable std::weak_ptr<const Destination> destination;  // So that all who hold a lease hold the same.
  };
  struct Opening;
  using Opened = std::map<std::string, std::shared_ptr<Database>>;

  void rename(const Renaming& renaming);
  Group& activate(std::span<const DatabaseSpec> replicas, const Opened& opened);
  Entry& activate_replica(const DatabaseSpec& spec, const Opened& opened);
  void pause(Entry& entry);
  std::shared_ptr<Database> remove(const std::string& name);

  // In registry_opening.cpp.
  std::string template_policy_for(const std::string& policy) const;
  std::expected<void, Refusal> check_new_name(const std::string& name) const;
  std::optional<Found> begin_opening(Opening& opening);
  bool make_place(Opening& opening);
  Found finish_opening(Opening& opening);

  void check_records();

  SerialTasks& tasks_;
  RegistryDisk disk_;
  std::vector<DatabaseConfig> template_;
  std::size_t max_from_template_ = 0;
  std::size_t active_from_template_ = 0;
  Instant no_place_until_;
  std::unordered_map<std::string, Group> groups_;
  std::unordered_multimap<std::string, const Group*> by_upstream_name_;  // Those that are configured.
  bool is_stopping_ = false;

  std::set<std::string> written_to_;  // Since the records were last checked.
  Instant records_checked_;
  Timer record_check_;

  // The loop holds this to change what follows, and any thread outside the tasks to read it.
  mutable std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
  std::set<std::string> unclaimed_;
};

}  // namespace spillway
