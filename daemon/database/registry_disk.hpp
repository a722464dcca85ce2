#pragma once

#include <set>

#include "base/throttle.hpp"
#include "database/database.hpp"
#include "database/registry_template.hpp"

namespace spillway {

// All that the registry does on the disk. Every call blocks, and only one runs at a time.
class RegistryDisk {
 public:
  // `room_was_made` is called on any thread.
  RegistryDisk(StateDirectory& state, Reporter& reporter, Threads& threads,
               std::function<void()> room_was_made)
      : state_(state), context_{state, reporter, threads}, room_was_made_(std::move(room_was_made)) {}

  // Both throw std::runtime_error.
  std::shared_ptr<Database> open(const DatabaseConfig& config);
  // First moves lines that were written for someone else to a new name, which goes to `set_aside_as`.
  std::shared_ptr<Database> open_for_template(const DatabaseSpec& spec, std::string& set_aside_as);

  // For one that has been told to stop. Its spool is deleted if it is empty.
  void close(Database& database);

  // The databases that the template made in earlier runs, and whose lines it may still send.
  std::vector<DatabaseSpec> left_by_template(const DatabaseConfig& settings,
                                             const std::set<std::string>& known);
  // The spools with lines, other than these. Each gets a warning in the log.
  std::set<std::string> find_unclaimed(const std::set<std::string>& claimed) const;

  // These only log a failure. The lock is lost when the state directory is deleted; true if it was.
  bool restore_lock();
  void record_owner(const std::string& name, const SpoolOwner& owner);

 private:
  StateDirectory& state_;
  const DatabaseContext context_;
  const std::function<void()> room_was_made_;
  Throttle complaints_;
};

}  // namespace spillway
