#pragma once

#include <atomic>
#include <optional>

#include "base/posix.hpp"
#include "spool/storage.hpp"

namespace spillway {

// Whom the lines in a spool were written for. It is recorded beside them, so that the "*" template never
// sends them to another server.
struct SpoolOwner {
  std::optional<std::string> connection;  // Not set if there is no record.
  std::string upstream_database;
  // The retention policy, which may be empty. Not set unless the template made the database.
  std::optional<std::string> template_policy;
  std::optional<std::string> replica_of;

  bool operator==(const SpoolOwner&) const = default;
};

// One database's files.
struct Directories {
  std::shared_ptr<Directory> spool;
  std::shared_ptr<Directory> dead_letters;
};

// Where each database keeps its files. A database's name is users' text, and never steers a path.
class StateDirectory {
 public:
  explicit StateDirectory(std::filesystem::path root) : root_(std::move(root)) {}

  // Makes the directory, and keeps other daemons out for as long as this object lives. Throws
  // std::system_error if it cannot be written, and std::runtime_error if it is taken.
  void lock();
  // Any thread may call this.
  bool locked() const { return locked_; }
  // The lock's file has been deleted, so it keeps nobody out until lock() is called again.
  bool lock_is_lost() const;

  static bool fits_in_a_path(std::string_view database);
  std::filesystem::path spool_of(std::string_view database) const;
  std::filesystem::path dead_letters_of(std::string_view database) const;
  Directories directories_of(std::string_view database) const;

  // Those that have a spool or dead letters here, sorted.
  std::vector<std::string> databases() const;
  // A spool that cannot be read may hold anything.
  bool holds_waiting_lines(std::string_view database) const;
  // Waiting, or as dead letters.
  bool holds_lines(std::string_view database) const;

  SpoolOwner owner_of(std::string_view database) const;
  // Writes only what differs from the record.
  void set_owner(std::string_view database, const SpoolOwner& owner) const;

  // These also serve a database that is open. The second takes a name that is free, and returns it.
  void move(const Directories& files, std::string_view new_name) const;
  std::string set_aside(const Directories& files, std::string_view database) const;
  // For a database that is not open.
  void remove_if_empty(std::string_view database) const;

 private:
  std::filesystem::path root_;
  Descriptor lock_;
  std::atomic<bool> locked_ = false;
};

}  // namespace spillway
