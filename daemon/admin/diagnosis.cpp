#include "admin/diagnosis.hpp"

#include <fmt/format.h>

#include "admin/findings.hpp"

namespace spillway {
namespace {

constexpr Millis slow_after = 10s;
constexpr Millis long_outage = 5min;
constexpr Millis loss_is_over_after = 1min;
constexpr double nearly_full = 0.8;

namespace symptoms {

constexpr Symptom disk_failing{"spool_failing", Severity::critical,
                               "The disk refuses new lines for {subject}.",
                               "Senders have to wait, and UDP lines are lost. Free space in the state "
                               "directory, or mend the disk. spillway then resumes by itself."};
constexpr Symptom spool_full{
    "spool_full", Severity::critical, "The spool is full for {subject}, with {amount} waiting.",
    "Senders have to wait, and UDP lines are lost. Restore delivery, or raise `spool.max_bytes` and run "
    "`spillway reload`. A nearly full disk lowers that cap."};
constexpr Symptom spool_filling{"spool_filling", Severity::warning,
                                "The spool is nearly full for {subject}, with {amount} waiting.",
                                "Restore delivery, or raise `spool.max_bytes` and run `spillway reload`. A "
                                "nearly full disk lowers that cap."};

constexpr Symptom misconfigured(std::string_view summary) {
  return {"misconfigured", Severity::critical, summary,
          "The lines are kept. `spillway check --connect` says which setting to mend. Mend it, and run "
          "`spillway reload`."};
}
constexpr Symptom bad_tls =
    misconfigured("{subject} cannot deliver {amount}, because the TLS connection fails.");
constexpr Symptom bad_credentials =
    misconfigured("{subject} cannot deliver {amount}, because the server refuses the credentials.");
constexpr Symptom bad_address =
    misconfigured("{subject} cannot deliver {amount}, because what answers is not a database server.");
constexpr Symptom bad_settings =
    misconfigured("{subject} cannot deliver {amount}, because the server refuses every write.");
constexpr Symptom missing_database{
    "misconfigured", Severity::critical,
    "{subject} cannot deliver {amount}, because the server knows no such database.",
    "The lines are kept. Create the database on the server, or mend the name or the URL and run `spillway "
    "reload`. To try the settings, run `spillway check --connect`."};

constexpr std::string_view outage_advice =
    "Check the server and the network. The lines are kept while the spool has room, and delivery resumes by "
    "itself.";
constexpr Symptom server_down{"server_down", Severity::warning,
                              "{subject} cannot deliver {amount}, because the server is down or failing.",
                              outage_advice};
constexpr Symptom server_long_down{
    "server_down", Severity::critical,
    "{subject} cannot deliver {amount}, because the server is down or failing. The oldest has waited {age}.",
    outage_advice};
constexpr Symptom server_slow{
    "server_slow", Severity::warning,
    "The server is not keeping up for {subject}, with {amount} waiting for up to {age}.",
    "Check the server's load, the network and `max_bytes_per_second`. `spillway top` shows who sends the "
    "most."};
constexpr Symptom catching_up{"catching_up", Severity::notice,
                              "The backlog is draining for {subject}, with {amount} to go.",
                              "There is nothing to do. Gaps in your graphs fill from their old end."};

constexpr Symptom dead_letters{"dead_letters", Severity::notice, "spillway keeps {amount} for {subject}.",
                               "Read them with `spillway spool {database} --dead`. Once the cause is mended, "
                               "run `spillway replay {database}`. To discard them, delete their files first.",
                               "dead letter"};
constexpr Symptom reload_refused{
    "reload_refused", Severity::warning, "The last reload was refused, so the old configuration still runs.",
    "The file would also stop the next start. Mend what `spillway check` lists, and run `spillway reload`."};
constexpr Symptom unclaimed_spool{"unclaimed_spool", Severity::warning,
                                  "Lines wait in a spool for {subject}, which the configuration lacks.",
                                  "To send them, configure a database of that name and run `spillway "
                                  "reload`. `spillway spool` shows where the files are."};

}  // namespace symptoms

bool is_failing(const DatabaseStats& database) {
  return database.state == WriterState::retrying || database.state == WriterState::misconfigured;
}

const Symptom* spool_symptom(const DatabaseStats& database) {
  if (!database.spool_error.empty()) return &symptoms::disk_failing;
  // A fast sender fills a small spool all the time, and is only slowed to the server's pace.
  if (!is_failing(database) && Millis(database.oldest_pending_ms) < slow_after) return nullptr;
  if (database.spool_full) return &symptoms::spool_full;
  const bool is_filling =
      static_cast<double>(database.spool_bytes) > nearly_full * static_cast<double>(database.spool_max_bytes);
  return is_filling ? &symptoms::spool_filling : nullptr;
}

const Symptom* misconfiguration(int status) {
  if (status == 0) return &symptoms::bad_tls;
  if (status < 400) return &symptoms::bad_address;
  if (status == 401 || status == 403 || status == 407) return &symptoms::bad_credentials;
  return status == 404 ? &symptoms::missing_database : &symptoms::bad_settings;
}

const Symptom* delivery_symptom(const std::string& name, const DatabaseStats& database,
                                const Trends& trends) {
  const Millis waited(database.oldest_pending_ms);
  if (database.state == WriterState::misconfigured) {
    return database.last_error ? misconfiguration(database.last_error->status) : &symptoms::bad_settings;
  }
  if (database.state == WriterState::retrying) {
    return waited < long_outage ? &symptoms::server_down : &symptoms::server_long_down;
  }
  const auto earlier = trends.earlier_backlogs.find(name);
  if (waited < slow_after || earlier == trends.earlier_backlogs.end()) return nullptr;
  return database.lines_pending < earlier->second ? &symptoms::catching_up : &symptoms::server_slow;
}

// Empty unless it is why the database is waiting now.
std::string current_error(const DatabaseStats& database) {
  if (!is_failing(database) || !database.last_error) return {};
  const auto& [time, status, message] = *database.last_error;
  if (status == 0) return message;
  return fmt::format("HTTP {}{}{}", status, message.empty() ? "" : ": ", message);
}

// A loss of lines has its reason as its kind, and the ledger may still know the cause.
std::string latest_cause(const RecentLoss& loss, const LedgerStats& ledger) {
  const std::string reader = fmt::format("{} {}", loss.owner, loss.symptom->kind);
  const auto skip =
      std::ranges::find(ledger.recent.rbegin(), ledger.recent.rend(), reader, &SkipEntry::reader);
  return skip == ledger.recent.rend() ? "" : skip->detail();
}

// Lines that became dead letters are no loss once none of those are left.
bool was_replayed(const RecentLoss& loss, const DatabaseStats& database) {
  constexpr std::array kept{reason_names[Reason::rejected], reason_names[Reason::retries_exhausted],
                            reason_names[Reason::series_limit]};
  return database.lines_replayed > 0 && database.dead_letters + database.dead_letters_unsure == 0 &&
         std::ranges::contains(kept, loss.symptom->kind);
}

class Examination {
 public:
  // Among problems of one severity, this is their order.
  explicit Examination(const Snapshot& snapshot) : snapshot_(snapshot) {
    for (const auto& [name, database] : snapshot.databases) {
      add_backlog(spool_symptom(database), name, database, database.spool_error);
    }
    for (const auto& [name, database] : snapshot.databases) {
      add_backlog(delivery_symptom(name, database, snapshot.trends), name, database, current_error(database));
    }
    for (const RecentLoss& loss : snapshot.trends.database_losses) {
      const auto database = snapshot.databases.find(loss.owner);
      if (database == snapshot.databases.end() || was_replayed(loss, database->second)) continue;
      add_loss(loss, Finding::Owner::database);
    }
    for (const RecentLoss& loss : snapshot.trends.listener_losses) add_loss(loss, Finding::Owner::listener);
    add_leftovers();
  }

  const std::vector<Finding>& findings() const { return findings_; }

 private:
  void add_backlog(const Symptom* symptom, const std::string& name, const DatabaseStats& database,
                   std::string detail) {
    if (symptom == nullptr) return;
    findings_.push_back({.symptom = symptom,
                         .name = name,
                         .amount = database.lines_pending,
                         .age = Millis(database.oldest_pending_ms),
                         .detail = std::move(detail)});
  }

  void add_loss(const RecentLoss& loss, Finding::Owner owner) {
    findings_.push_back({.symptom = loss.symptom,
                         .owner = owner,
                         .name = loss.owner,
                         .amount = loss.count,
                         .age = loss.quiet_for,
                         .is_over = loss.quiet_for >= loss_is_over_after,
                         .detail = latest_cause(loss, snapshot_.ledger)});
  }

  void add_leftovers() {
    if (const auto& error = snapshot_.reload.last_error) {
      findings_.push_back({.symptom = &symptoms::reload_refused,
                           .owner = Finding::Owner::daemon,
                           .name = "configuration",
                           .detail = error->message});
    }
    for (const std::string& name : snapshot_.unclaimed_spools) {
      findings_.push_back({.symptom = &symptoms::unclaimed_spool, .name = name});
    }
    for (const auto& [name, database] : snapshot_.databases) {
      const auto letters =
          database.dead_letters + database.dead_letters_unsure + database.dead_letters_invalid;
      if (letters == 0) continue;
      findings_.push_back({.symptom = &symptoms::dead_letters, .name = name, .amount = letters});
    }
  }

  const Snapshot& snapshot_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Problem> diagnose(const Snapshot& snapshot) {
  return summarize(Examination(snapshot).findings());
}

}  // namespace spillway
