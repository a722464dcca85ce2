#include "writer/footprint.hpp"

#include <algorithm>

#include "protocol/clean_lines.hpp"
#include "protocol/point.hpp"

namespace spillway {

void TimeSpan::add(std::string_view lines) {
  while (!lines.empty()) {
    const std::int64_t time = Point(take_line(lines)).time();
    add(TimeSpan{time, time});
  }
}

void TimeSpan::add(const TimeSpan& other) {
  earliest = std::min(earliest, other.earliest);
  latest = std::max(latest, other.latest);
}

void Footprint::add(std::string_view lines) {
  span.add(lines);
  while (!lines.empty()) points.push_back(Point(take_line(lines)).hash());
}

void Footprint::sort() {
  std::ranges::sort(points);
  points.shrink_to_fit();
}

}  // namespace spillway
