#pragma once

#include <map>

#include "ingest/inlet.hpp"

namespace spillway {

// Every database of this run. One that a reload removes is only set aside, so a pointer to a Database or an
// Inlet stays good to the end, and its counters go on if it comes back. For the loop's thread, unless noted.
class Catalog {
 public:
  Catalog(Threads& threads, const StateDirectory& state, Reporter& reporter,
          std::function<void()> room_was_made);

  // Opens the spools that the configuration needs. If it throws, nothing that runs has changed.
  void prepare(const Config& config);
  void apply(const Config& config);

  // A database of the applied configuration.
  Inlet& named(const std::string& name) { return entries_.at(name)->inlet; }

  // Why a request has no database.
  struct Miss {
    int status = 404;
    std::string message;
  };
  // By its name here or upstream.
  Inlet* find(const std::string& name);
  // May make one from the template.
  std::variant<Inlet*, Miss> for_request(const std::string& name, const std::string& policy);

  // Including those that are set aside.
  std::vector<Inlet*> all();
  std::size_t size() const { return entries_.size(); }

  // Any thread may call these.
  std::vector<Database*> active() const;
  std::vector<std::string> unclaimed_spools() const;

 private:
  struct Entry {
    Entry(Catalog& catalog, const DatabaseConfig& config);

    std::shared_ptr<Database> database;
    Inlet inlet;
    bool started = false;
    bool active = false;
    std::optional<std::string> template_policy;
  };

  struct Wanted {
    DatabaseConfig config;
    std::optional<std::string> template_policy;
  };

  std::map<std::string, Wanted> wanted_by(const Config& config) const;
  void open(const Wanted& wanted);
  void activate(const Wanted& wanted);
  std::variant<Inlet*, Miss> from_template(const std::string& database, const std::string& policy);
  void publish();

  Threads& threads_;
  const StateDirectory& state_;
  Reporter& reporter_;
  const std::function<void()> room_was_made_;
  std::map<std::string, std::unique_ptr<Entry>> entries_;
  std::map<std::string, Wanted> prepared_;
  std::optional<DatabaseConfig> template_;
  std::size_t max_from_template_ = 0;

  mutable std::mutex mutex_;
  std::vector<Database*> active_;
  std::vector<std::string> unclaimed_;
};

}  // namespace spillway
