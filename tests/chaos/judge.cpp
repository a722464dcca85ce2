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
  for (std::size_t i = 0; i < stretch.count; ++i) {
    fate({stretch.source, stretch.first + i}).turned_away = true;
  }
}

void Judge::offered(std::string_view database, std::string_view line, bool stored) {
  const std::scoped_lock lock(mutex_);
  const auto id = examine(database, line);
  if (!id || !stored) return;
  Verdict::Tally& tally = verdict_.tallies[id->source];
  ++(std::exchange(fate(*id).stored, true) ? tally.repeats : tally.stored);
  if (kind_of(*id) == Kind::gauge) histories_[id->source].values[point_of(*id)] = id->number;
}

void Judge::blamed(LineId id) {
  const std::scoped_lock lock(mutex_);
  if (id.number < histories_[id.source].lines.size()) fate(id).blamed = true;
}

void Judge::dead_letter(std::string_view database, std::string_view line) {
  const std::scoped_lock lock(mutex_);
  const auto id = examine(database, line);
  if (id && !std::exchange(fate(*id).dead, true)) ++verdict_.tallies[id->source].dead;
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
  return verdict_;
}

std::optional<LineId> Judge::examine(std::string_view database, std::string_view line) {
  const auto id = identify(line);
  if (!id || id->number >= histories_[id->source].lines.size() || sources[id->source].database != database) {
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
  const auto is_safe = [&](std::size_t index) { return fate(id(index)).stored || fate(id(index)).dead; };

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
    if (was_spooled && !is_safe(i)) report(Offence::lost, line_text(id(i)));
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
    const bool counts = line.stored && !line.dead && kind_of(id) == Kind::gauge;
    if (counts && history.values.at(point_of(id)) < number) report(Offence::stale, line_text(id));
    if (line.dead && !line.stored && !line.blamed) report(Offence::discarded, line_text(id));
    if (line.seen && line.turned_away) report(Offence::invented, line_text(id));
    if (line.stamp != 0 && !sources[source].is_http() && !stamps.insert(line.stamp).second) {
      report(Offence::misstamped, line_text(id));
    }
  }
}

}  // namespace spillway::test::chaos
