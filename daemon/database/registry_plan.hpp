#pragma once

#include "database/registry_disk.hpp"
#include "database/registry_renaming.hpp"

namespace spillway {

// Works out which spool serves which database under a new configuration, and moves and opens them to suit.
// All of it blocks.
class RegistryPlan {
 public:
  struct Spool {
    SpoolOwner owner;
    std::shared_ptr<Database> database;  // Null unless it is open.
    bool is_active = false;
  };
  using Replicas = std::vector<DatabaseSpec>;

  struct Change {
    std::vector<Renaming> renamings;  // In order.
    std::vector<Replicas> databases;
    std::map<std::string, std::shared_ptr<Database>> opened;
    std::set<std::string> unclaimed;
  };

  // `open` are the databases that are open now, by name. If it throws, they are as they were.
  static Change carry_out(RegistryDisk& disk, const Config& config, std::map<std::string, Spool> open);

 private:
  RegistryPlan(RegistryDisk& disk, const Config& config, std::map<std::string, Spool> open);

  void rename_spools();
  bool vacate(const std::string& name, const std::string& for_spool);
  void move(const Renaming& renaming);
  void undo_renamings() noexcept;
  void add_listed_databases();
  void add_template_databases();
  bool is_left_for_template(const Replicas& replicas) const;
  void open_databases();

  bool holds_lines(const std::string& name) const;
  Directories directories_of(const std::string& name) const;

  RegistryDisk& disk_;
  const StateDirectory& state_;
  const Config& config_;
  std::map<std::string, Spool> spools_;
  std::vector<Renaming> undo_steps_;
  Change change_;
};

}  // namespace spillway
