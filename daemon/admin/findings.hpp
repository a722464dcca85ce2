#pragma once

#include "admin/problem.hpp"
#include "base/time.hpp"

namespace spillway {

// That one listener, one database or the daemon as a whole has a symptom.
struct Finding {
  enum class Owner { database, listener, daemon };

  const Symptom* symptom = nullptr;
  Owner owner = Owner::database;
  std::string name;
  std::uint64_t amount = 0;
  Millis age{};  // Of the oldest pending line; or, once it is over, since then.
  bool is_over = false;
  std::string detail;

  Severity severity() const { return is_over ? Severity::notice : symptom->severity; }
};

// Makes one problem of all findings with the same symptom. The worst come first, and those of the same
// severity keep the order in which they were found.
std::vector<Problem> summarize(const std::vector<Finding>& findings);

}  // namespace spillway
