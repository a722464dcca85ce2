#pragma once

#include "config/config.hpp"
#include "spool/state_directory.hpp"
#include "writer/stats.hpp"

// The rules for databases that the "*" template makes. No I/O, and no clock.
namespace spillway {

struct DatabaseSpec {
  DatabaseConfig config;
  std::optional<std::string> template_policy;  // Set, though perhaps empty, if the template made it.

  SpoolOwner owner() const;
};

// "db", or "db/rp".
std::string with_policy(const std::string& database, const std::string& policy);

// Whether a request with this policy may go to the database. Clients send "autogen" when they were given
// none.
bool honours_policy(const DatabaseConfig& database, const std::string& policy);

// `name` is the one that senders use, and includes the policy. The second makes every replica.
DatabaseSpec from_template(DatabaseConfig settings, const std::string& name, const std::string& policy);
std::vector<DatabaseSpec> replicas_from_template(std::span<const DatabaseConfig> settings,
                                                 const std::string& name, const std::string& policy);

// Whether a database that the template makes may send the lines that were spooled for `previous`.
bool may_inherit(const DatabaseSpec& heir, const SpoolOwner& previous);

// Whether a template database takes one of the places that max_databases allows. Replicas share a place, so
// the earliest of these that applies to any of them applies to all.
enum class PlaceUse {
  holds_a_place,
  keeps_lines,  // It stays open for the sake of its lines, but holds no place.
  can_be_closed,
};

struct Usage {
  // A name that requests keep using never looks idle, and a new one has time to be created upstream.
  static constexpr Millis grace = 5s;

  bool on_disk = true;
  bool is_leased = false;
  Instant opened;
  std::optional<Instant> last_named;  // Not set if it was opened only for the lines of an earlier run.
};

PlaceUse place_use_of(const Usage& usage, const DatabaseStats& stats, Instant now);

}  // namespace spillway
