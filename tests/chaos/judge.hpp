#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "chaos/account.hpp"
#include "chaos/workload.hpp"

namespace spillway::test::chaos {

enum class Offence {
  lost,        ///< Was spooled, and is neither upstream nor in the dead letters, nor counted as expired.
  invented,    ///< Was never sent, or not to this database, or its request was refused.
  altered,     ///< Differs from what was sent.
  restamped,   ///< An untimed line came again with another stamp.
  misstamped,  ///< The stamp is not a time of arrival, or another line of that socket has it too.
  stale,       ///< A point ended with a value that is not its last.
  discarded,   ///< Is only in the dead letters, although the upstream never refused it.
  slandered,   ///< Was stored and never refused, yet is a dead letter that is not marked unsure, or has no
               ///< cause to be.
  false_delivered,  ///< More lines count as delivered than the upstream stored.
  false_rejected,   ///< More lines count as rejected than the upstream refused.
  false_letters,    ///< The counters of sure and unsure dead letters differ from the letters on disk.
  wrong_sums,       ///< The counters of a `/stats` reply do not add up.
  wrong_reply,      ///< An HTTP sender got a status that its request does not call for.
};
inline constexpr std::array offence_names{
    "lost",          "invented",   "altered",    "restamped",       "misstamped",
    "stale",         "discarded",  "slandered",  "false delivered", "false rejected",
    "false letters", "wrong sums", "wrong reply"};

enum class Certainty { sure, unsure };

/// Consecutive lines of one source: a request, or what a socket carried in one life of the daemon.
struct Stretch {
  std::size_t source = 0;
  std::size_t first = 0;
  std::size_t count = 0;
};

struct Verdict {
  struct Tally {
    std::size_t sent = 0;
    std::size_t spooled = 0;  ///< Those that the daemon vouched for. The others may have died with it.
    std::size_t stored = 0;
    std::size_t repeats = 0;
    std::size_t dead = 0;
    std::size_t unsure = 0;
  };
  struct Finding {
    std::size_t count = 0;
    std::string first;
  };

  /// Of a database that may give lines up.
  struct Expiry {
    std::int64_t missing = 0;
    std::int64_t counted = 0;
    std::int64_t unobserved = 0;
  };

  std::map<std::string, Expiry> expiries;
  std::array<Tally, sources.size()> tallies;
  std::map<Offence, Finding> findings;
};

/// Hears what was sent and what came out at one server, and shares no code with the daemon. Any thread may
/// call it.
class Judge {
 public:
  /// Numbers the next lines of a source. Call it before they are sent.
  Stretch issue(std::size_t source, std::size_t count);
  /// At least `count` of these lines are in the spool: the first ones, unless the source may drop some.
  void spooled(Stretch stretch, std::size_t count);
  /// The daemon said that it kept none of these.
  void turned_away(Stretch stretch);

  /// The upstream saw the line, and stored it or not.
  void offered(std::string_view database, std::string_view line, bool stored);
  /// The upstream gave cause to give this line up.
  void blamed(LineId id);
  /// The line was in a request of which the upstream refused some lines.
  void suspected(LineId id);

  /// Call it after the upstream has told of all that it answered before the reply was made.
  void counted(std::string_view database, const Counters& counters);
  void life_ended(Ending ending);

  void dead_letter(std::string_view database, std::string_view line, Certainty certainty);
  /// What `/stats` said last. Call it after `dead_letter`.
  void letters_counted(std::string_view database, Certainty certainty, std::int64_t count);
  void report(Offence offence, std::string_view evidence);

  /// Call it once, when nothing is pending any more.
  Verdict conclude();
  /// Call it before that. A replica may give up only what the other server has stored or refused.
  void compare_with_replica(const Judge& other) { other_replica_ = &other; }

 private:
  struct Fate {
    std::int64_t sent_at = 0;
    std::int64_t stamp = 0;
    /// The latest life of the daemon in which that happened, or 0.
    std::uint32_t stored_in = 0;
    std::uint32_t blamed_in = 0;
    bool seen = false;
    bool suspected = false;
    bool dead = false;
    bool unsure = false;
    bool turned_away = false;

    bool stored() const { return stored_in > 0; }
    bool blamed() const { return blamed_in > 0; }
  };
  struct History {
    std::vector<Fate> lines;
    std::map<std::size_t, std::size_t> values;  ///< For each point, the line that the upstream holds.
  };

  std::optional<LineId> examine(std::string_view database, std::string_view line);
  void examine_stamp(LineId id, std::string_view line, std::string_view suffix);
  void find_losses(Stretch stretch, std::size_t vouched_for);
  void review(std::size_t source);
  void review_letter(LineId id);
  void report_unless_expired(Offence offence, LineId id);
  void review_expiry(const std::string& database);
  bool has_dealt_with(LineId id) const;
  bool was_issued(LineId id) const { return id.number < histories_[id.source].lines.size(); }
  Account& account_of(std::size_t source) { return accounts_[std::string(sources[source].database)]; }
  Fate& fate(LineId id) { return histories_[id.source].lines[id.number]; }

  std::recursive_mutex mutex_;
  std::array<History, sources.size()> histories_;
  std::vector<std::pair<Stretch, std::size_t>> receipts_;
  std::uint32_t life_ = 1;
  std::map<std::string, Account> accounts_;
  std::map<std::pair<std::string, Certainty>, std::int64_t> letters_;
  const Judge* other_replica_ = nullptr;
  Verdict verdict_;
};

}  // namespace spillway::test::chaos
