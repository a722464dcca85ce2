#include "writer/match.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "base/text.hpp"

namespace spillway {
namespace {

using Confidence = Match::Confidence;
using Positions = std::vector<std::size_t>;

constexpr std::size_t max_known_conflicts = 256;

template <class Predicate>
Positions where(Matcher::Lines lines, Predicate holds) {
  Positions positions;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (holds(Point(lines[at]))) positions.push_back(at);
  }
  return positions;
}

// The `count` lines with the lowest rank, and those that tie with them.
template <class Rank>
Positions lowest(Matcher::Lines lines, std::uint64_t count, Rank rank) {
  if (count == 0 || count >= lines.size()) return {};
  std::vector<std::int64_t> ranks;
  for (const std::string_view line : lines) ranks.push_back(rank(Point(line)));
  std::ranges::nth_element(ranks, ranks.begin() + static_cast<std::ptrdiff_t>(count - 1));
  return where(lines, [&, limit = ranks[count - 1]](const Point& point) { return rank(point) <= limit; });
}

bool has_refused_type(const Point& point, const TypeConflict& conflict) {
  return point.type_of(conflict.column) == conflict.refused_type;
}

// The server names no measurement, so it is certain only if one alone has that column with that type. Of
// several, those are likeliest that have it with another type too.
Match find_unplaced_conflict(const TypeConflict& conflict, Matcher::Lines lines) {
  std::set<std::string_view> candidates;
  std::set<std::string_view> with_other_type;
  for (const std::string_view line : lines) {
    const Point point(line);
    const auto type = point.type_of(conflict.column);
    if (type) (type == conflict.refused_type ? candidates : with_other_type).insert(point.measurement());
  }
  std::set<std::string_view> chosen;
  std::ranges::set_intersection(candidates, with_other_type, std::inserter(chosen, chosen.end()));
  if (chosen.empty()) {
    chosen.insert(candidates.begin(), std::next(candidates.begin(), (std::ssize(candidates) + 1) / 2));
  }
  return {candidates.size() == 1 ? Confidence::certain : Confidence::likely,
          where(lines, [&](const Point& point) {
            return chosen.contains(point.measurement()) && has_refused_type(point, conflict);
          })};
}

Match find_old(const TooOld& cause, const Complaint& complaint, Matcher::Lines lines) {
  if (!cause.oldest_allowed) {
    return {Confidence::likely, lowest(lines, complaint.count.value_or(0), std::mem_fn(&Point::time))};
  }
  return {Confidence::certain,
          where(lines, [&](const Point& point) { return point.time() < *cause.oldest_allowed; })};
}

// What is new to the server is rare in a batch, since established series keep coming.
Match find_new_series(const TooManySeries& cause, const Complaint& complaint, Matcher::Lines lines) {
  const auto key = [&](const Point& point) -> std::optional<std::uint64_t> {
    if (cause.tag.empty()) return point.series_hash();
    const auto value = point.tag(cause.tag);
    return value ? std::optional(std::hash<std::string_view>()(*value)) : std::nullopt;
  };
  std::unordered_map<std::optional<std::uint64_t>, std::int64_t> sightings;
  for (const std::string_view line : lines) ++sightings[key(Point(line))];
  sightings[std::nullopt] = INT64_MAX;
  return {Confidence::guess, lowest(lines, complaint.count.value_or(0),
                                    [&](const Point& point) { return sightings[key(point)]; })};
}

// For words that are not understood. Servers mostly put a measurement in quotes, or after "table".
Match find_mentioned(std::string_view message, Matcher::Lines lines) {
  std::unordered_map<std::string_view, bool> is_mentioned;
  const auto mentions = [&](const std::string& name) {
    const std::array forms{'"' + name + '"', '\'' + name + '\'', '`' + name + '`', "table " + name + ' ',
                           "table " + name + ','};
    return std::ranges::any_of(forms, [&](const std::string& form) { return message.contains(form); });
  };
  return {Confidence::guess, where(lines, [&](const Point& point) {
            const auto [entry, is_new] = is_mentioned.try_emplace(point.measurement());
            if (is_new) entry->second = mentions(std::string(entry->first));
            return entry->second;
          })};
}

}  // namespace

Match Matcher::find(const Answer& answer, Lines lines) {
  const Complaint& complaint = answer.complaint;
  Match match;
  if (const auto* conflict = std::get_if<TypeConflict>(&complaint.cause)) {
    match = find_conflicts(*conflict, complaint, lines);
  } else if (const auto* old = std::get_if<TooOld>(&complaint.cause)) {
    match = find_old(*old, complaint, lines);
  } else if (const auto* series = std::get_if<TooManySeries>(&complaint.cause)) {
    match = find_new_series(*series, complaint, lines);
  } else if (complaint.named.empty()) {
    match = find_mentioned(answer.message, lines);
  }
  if (complaint.named.empty()) return match;

  std::set<std::size_t> certain;
  if (match.confidence == Confidence::certain) certain.insert_range(match.positions);
  for (const NamedLine& line : complaint.named) certain.insert(line.index);
  return {Confidence::certain, {std::from_range, certain}};
}

Match Matcher::find_conflicts(const TypeConflict& conflict, const Complaint& complaint, Lines lines) {
  std::string_view measurement = conflict.measurement;
  if (measurement.empty() && complaint.named.empty()) return find_unplaced_conflict(conflict, lines);
  if (measurement.empty()) measurement = Point(lines[complaint.named.front().index]).measurement();
  const Positions described = where(lines, [&](const Point& point) {
    return point.measurement() == measurement && has_refused_type(point, conflict);
  });
  // Only servers that count keep a type for each shard, where it may differ.
  if (!complaint.count) return {Confidence::certain, described};

  if (!std::ranges::contains(known_conflicts_, conflict)) known_conflicts_.push_back(conflict);
  if (known_conflicts_.size() > max_known_conflicts) known_conflicts_.erase(known_conflicts_.begin());
  const Positions known = where(lines, [&](const Point& point) {
    return std::ranges::any_of(known_conflicts_, [&, name = point.measurement()](const TypeConflict& other) {
      return other.measurement == name && has_refused_type(point, other);
    });
  });
  const Positions alike = where(lines, [&](const Point& point) { return has_refused_type(point, conflict); });

  if (alike.size() == *complaint.count) return {Confidence::likely, alike};
  if (known.size() <= *complaint.count) return {Confidence::likely, known};
  known_conflicts_ = {conflict};  // Some of them are conflicts no longer.
  return {Confidence::likely, described};
}

std::vector<Positions> group_by_shard(Matcher::Lines lines, std::size_t most) {
  using namespace std::chrono;
  constexpr sys_days a_monday = 1970y / January / 5;  // Weekly shards start on one.
  for (const hours shard : std::array<hours, 3>{1h, days(1), weeks(1)}) {
    std::map<std::pair<sys_time<hours>, bool>, Positions> groups;
    for (std::size_t at = 0; at < lines.size() && groups.size() <= most; ++at) {
      const Point point(lines[at]);
      const auto hour = floor<hours>(sys_time<nanoseconds>(nanoseconds(point.time())));
      // Of clean lines, InfluxDB 1 fails to parse only those with an unsigned field.
      groups[{hour - ((hour - a_monday) % shard + shard) % shard, point.has_unsigned_field()}].push_back(at);
    }
    if (groups.size() > most) continue;
    std::vector<Positions> result;
    for (auto& [key, positions] : groups) result.push_back(std::move(positions));
    return result;
  }
  return {};
}

}  // namespace spillway
