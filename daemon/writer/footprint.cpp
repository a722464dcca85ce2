#include "writer/footprint.hpp"

#include <algorithm>

#include "protocol/clean_lines.hpp"
#include "protocol/point.hpp"

namespace spillway {

void TimeSpan::add(const TimeSpan& other) {
  earliest = std::min(earliest, other.earliest);
  latest = std::max(latest, other.latest);
}

Footprint Footprint::of_ends(std::string_view lines) {
  Footprint footprint;
  std::vector<std::pair<Point, std::int64_t>> timed;
  while (!lines.empty()) {
    const Point point(take_line(lines));
    const std::int64_t time = timed.emplace_back(point, point.time()).second;
    footprint.span.add({time, time});
  }
  const auto [earliest, latest] = footprint.span;
  const std::int64_t end_width = latest / 32 - earliest / 32;
  for (const auto& [point, time] : timed) {
    if (time <= earliest + end_width || time >= latest - end_width) {
      footprint.points.push_back(point.hash());
    } else {
      footprint.unhashed.add({time, time});
    }
  }
  footprint.sort();
  return footprint;
}

void Footprint::add(std::string_view lines) {
  while (!lines.empty()) {
    const Point point(take_line(lines));
    span.add({point.time(), point.time()});
    points.push_back(point.hash());
  }
}

void Footprint::sort() {
  std::ranges::sort(points);
  points.shrink_to_fit();
}

}  // namespace spillway
