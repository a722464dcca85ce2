#pragma once

#include <optional>

#include "base/posix.hpp"
#include "spool/storage.hpp"

namespace spillway {

// Where each database keeps its files. A database's name is users' text, and never steers a path.
class StateDirectory {
 public:
  explicit StateDirectory(std::filesystem::path root) : root_(std::move(root)) {}

  // Makes the directory, and keeps other daemons out for as long as this object lives. Throws
  // std::system_error if it cannot be written, and std::runtime_error if it is taken.
  void lock();
  bool locked() const { return static_cast<bool>(lock_); }

  static bool fits_in_a_path(std::string_view database);
  std::filesystem::path spool_of(std::string_view database) const;
  std::filesystem::path dead_letters_of(std::string_view database) const;

  // Those that have a spool or dead letters here, sorted.
  std::vector<std::string> databases() const;
  // A spool that cannot be read may hold anything.
  bool holds_waiting_lines(std::string_view database) const;
  // Waiting, or as dead letters.
  bool holds_lines(std::string_view database) const;

  // A database made from the "*" template leaves its retention policy, perhaps empty, with its spool. Only
  // such a spool goes to the template unasked: any other may have been meant for another server.
  std::optional<std::string> template_policy(std::string_view database) const;
  void set_template_policy(std::string_view database, const std::optional<std::string>& policy) const;

 private:
  std::filesystem::path root_;
  Descriptor lock_;
};

}  // namespace spillway
