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

  const StateDirectory& state() const { return state_; }

  // These throw std::runtime_error.
  std::shared_ptr<Database> open(const DatabaseConfig& config);
  // No line is taken before its owner is on record, or a restart would leave it unclaimed.
  std::shared_ptr<Database> open_for_template(const DatabaseSpec& spec);
  // For one that the template makes: moves lines that were written for someone else to a new name, and
  // returns that.
  std::optional<std::string> set_aside_foreign_lines(const DatabaseSpec& spec);

  // For one that has been told to stop. Its spool is deleted if it is empty.
  void close(const std::string& name, Database& database);

  // Every spool, with its record.
  std::map<std::string, SpoolOwner> owners() const;
  // The spools with lines, other than these. Each gets a warning in the log.
  std::set<std::string> find_unclaimed(const std::map<std::string, SpoolOwner>& claimed) const;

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
