#include "chaos/judge.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <unordered_set>
#include <utility>

namespace spillway::test::chaos {
namespace {

// The daemon may read its clock before the bytes, and stamps run ahead of it to stay distinct.
constexpr std::int64_t clock_slack = 5'000'000'000;

std::int64_t nanoseconds_now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

Stretch Judge::issue(std::size_t source, std::size_t count) {
  const std::scoped_lock lock(mutex_);
  auto& lines = histories_[source].lines;
  lines.insert(lines.end(), count, {.sent_at = nanoseconds_now()});
  verdict_.tallies[source].sent += count;
  account_of(source).add_offered(static_cast<std::int64_t>(count));
  return {source, lines.size() - count, count};
}

void Judge::spooled(Stretch stretch, std::size_t count) {
  const std::scoped_lock lock(mutex_);
  if (count > stretch.count) report(Offence::invented, "/stats counts more lines than were sent");
  receipts_.emplace_back(stretch, std::min(count, stretch.count));
  verdict_.tallies[stretch.source].spooled += count;
}

void Judge::turned_away(Stretch stretch) {
  const std::scoped_lock lock(mutex_);
  account_of(stretch.source).add_offered(-static_cast<std::int64_t>(stretch.count));
  for (std::size_t i = 0; i < stretch.count; ++i) {
    fate({stretch.source, stretch.first + i}).turned_away = true;
  }
}

void Judge::offered(std::string_view database, std::string_view line, bool stored) {
  const std::scoped_lock lock(mutex_);
  const auto id = examine(database, line);
  if (!id || !stored) return;
  Verdict::Tally& tally = verdict_.tallies[id->source];
  const std::uint32_t last_stored_in = std::exchange(fate(*id).stored_in, life_);
  ++(last_stored_in > 0 ? tally.repeats : tally.stored);
  if (last_stored_in != life_) account_of(id->source).add_stored(last_stored_in == 0);
  if (kind_of(*id) == Kind::gauge) histories_[id->source].values[point_of(*id)] = id->number;
}

void Judge::blamed(LineId id) {
  const std::scoped_lock lock(mutex_);
  if (was_issued(id) && std::exchange(fate(id).blamed_in, life_) != life_) {
    account_of(id.source).add_refused();
  }
}

void Judge::suspected(LineId id) {
  const std::scoped_lock lock(mutex_);
  if (was_issued(id)) fate(id).suspected = true;
}

void Judge::counted(std::string_view database, const Counters& counters) {
  const std::scoped_lock lock(mutex_);
  Account& account = accounts_[std::string(database)];
  account.observe(counters);
  const auto check = [&](Offence offence, std::string_view name, std::int64_t count, std::int64_t most) {
    if (count <= most) return;
    report(offence, fmt::format("{}, life {}: {} is {}, and the upstream's record allows {}", database, life_,
                                name, count, most));
  };
  check(Offence::false_delivered, "lines_delivered", counters.delivered, account.most_delivered());
  check(Offence::false_delivered, "lifetime.lines_delivered", counters.lifetime_delivered,
        account.most_lifetime_delivered());
  check(Offence::false_rejected, "lines_skipped.rejected", counters.rejected, account.most_rejected());
}

void Judge::life_ended(Ending ending) {
  const std::scoped_lock lock(mutex_);
  for (auto& [database, account] : accounts_) account.end_life(ending);
  ++life_;
}

void Judge::dead_letter(std::string_view database, std::string_view line, Certainty certainty) {
  const std::scoped_lock lock(mutex_);
  ++letters_[{std::string(database), certainty}];
  const auto id = examine(database, line);
  if (!id) return;
  Verdict::Tally& tally = verdict_.tallies[id->source];
  const bool sure = certainty == Certainty::sure;
  if (!std::exchange(sure ? fate(*id).dead : fate(*id).unsure, true)) ++(sure ? tally.dead : tally.unsure);
}

void Judge::letters_counted(std::string_view database, Certainty certainty, std::int64_t count) {
  const std::scoped_lock lock(mutex_);
  const std::int64_t on_disk = letters_[{std::string(database), certainty}];
  if (count == on_disk) return;
  report(Offence::false_letters,
         fmt::format("{}: {} {} letters are counted, and {} are on disk", database, count,
                     certainty == Certainty::sure ? "sure" : "unsure", on_disk));
}

void Judge::report(Offence offence, std::string_view evidence) {
  const std::scoped_lock lock(mutex_);
  Verdict::Finding& finding = verdict_.findings[offence];
  if (finding.count++ == 0) finding.first = evidence;
}

Verdict Judge::conclude() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [stretch, count] : receipts_) find_losses(stretch, count);
  for (std::size_t source = 0; source < sources.size(); ++source) review(source);
  for (const std::string_view database : {lossy_database, paired_database}) {
    review_expiry(std::string(database));
  }
  return verdict_;
}

std::optional<LineId> Judge::examine(std::string_view database, std::string_view line) {
  const auto id = identify(line);
  if (!id || !was_issued(*id) || sources[id->source].database != database) {
    report(Offence::invented, line);
    return std::nullopt;
  }
  fate(*id).seen = true;
  const std::string sent = line_text(*id);
  if (kind_of(*id) == Kind::untimed && line.starts_with(sent + ' ')) {
    examine_stamp(*id, line, line.substr(sent.size() + 1));
  } else if (kind_of(*id) == Kind::untimed || line != sent) {
    report(Offence::altered, line);
  }
  return id;
}

void Judge::examine_stamp(LineId id, std::string_view line, std::string_view suffix) {
  std::int64_t stamp = 0;
  std::from_chars(suffix.begin(), suffix.end(), stamp);
  if (suffix != std::to_string(stamp)) return report(Offence::altered, line);
  if (stamp < fate(id).sent_at - clock_slack || stamp > nanoseconds_now() + clock_slack) {
    return report(Offence::misstamped, line);
  }
  const std::int64_t earlier = std::exchange(fate(id).stamp, stamp);
  if (earlier != 0 && earlier != stamp) report(Offence::restamped, line);
}

void Judge::find_losses(Stretch stretch, std::size_t vouched_for) {
  const auto id = [&](std::size_t index) { return LineId{stretch.source, stretch.first + index}; };

  // A line that came out was spooled, and so was each before it on a way that keeps order and drops nothing.
  const bool gapless = !sources[stretch.source].may_drop();
  std::size_t due = gapless ? vouched_for : 0;
  for (std::size_t i = due; gapless && i < stretch.count; ++i) {
    if (fate(id(i)).seen) due = i + 1;
  }

  std::size_t explained = 0;
  for (std::size_t i = 0; i < stretch.count; ++i) {
    const bool was_spooled = i < due || fate(id(i)).seen;
    if (was_spooled) ++explained;
    if (was_spooled && !has_dealt_with(id(i))) report_unless_expired(Offence::lost, id(i));
  }
  for (; explained < vouched_for; ++explained) {
    report(Offence::lost, fmt::format("one of the {} lines from {}", stretch.count, line_text(id(0))));
  }
}

void Judge::review(std::size_t source) {
  const History& history = histories_[source];
  std::unordered_set<std::int64_t> stamps;
  for (std::size_t number = 0; number < history.lines.size(); ++number) {
    const LineId id{source, number};
    const Fate& line = history.lines[number];
    const bool counts = line.stored() && !line.dead && kind_of(id) == Kind::gauge;
    if (counts && history.values.at(point_of(id)) < number) report_unless_expired(Offence::stale, id);
    review_letter(id);
    if (line.seen && line.turned_away) report(Offence::invented, line_text(id));
    if (line.stamp != 0 && !sources[source].is_http() && !stamps.insert(line.stamp).second) {
      report(Offence::misstamped, line_text(id));
    }
  }
}

void Judge::review_letter(LineId id) {
  const Fate& line = fate(id);
  if (line.blamed() || (!line.dead && !line.unsure)) return;
  if (!line.stored()) return report(Offence::discarded, line_text(id));
  if (line.dead || !line.suspected) report(Offence::slandered, line_text(id));
}

// A value is also missing if it was overwritten, and expired before it could be sent again.
void Judge::report_unless_expired(Offence offence, LineId id) {
  const std::string database(sources[id.source].database);
  const bool is_elsewhere =
      database == paired_database && other_replica_ != nullptr && other_replica_->has_dealt_with(id);
  if (database != lossy_database && !is_elsewhere) return report(offence, line_text(id));
  ++verdict_.expiries[database].missing;
}

bool Judge::has_dealt_with(LineId id) const {
  const Fate& line = histories_[id.source].lines[id.number];
  return line.stored() || line.dead || line.unsure;
}

void Judge::review_expiry(const std::string& database) {
  const Account& account = accounts_[database];
  Verdict::Expiry& expiry = verdict_.expiries[database];
  expiry.counted = account.expired();
  expiry.unobserved = account.expired_unobserved();
  for (std::int64_t line = expiry.counted + expiry.unobserved; line < expiry.missing; ++line) {
    report(Offence::lost, fmt::format("one of {} lines of {}, where {} count as expired", expiry.missing,
                                      database, expiry.counted));
  }
}

}  // namespace spillway::test::chaos
