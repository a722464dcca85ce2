#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

// Which points some lines write. Lines that have no point in common may be stored in any order.
namespace spillway {

struct TimeSpan {
  std::int64_t earliest = std::numeric_limits<std::int64_t>::max();
  std::int64_t latest = std::numeric_limits<std::int64_t>::min();

  void add(const TimeSpan& other);
  bool overlaps(const TimeSpan& other) const {
    return std::max(earliest, other.earliest) <= std::min(latest, other.latest);
  }
};

// Sorted values of Point::hash(). A collision only has a line sent twice.
using PointHashes = std::vector<std::uint64_t>;

struct Footprint {
  TimeSpan span;
  TimeSpan unhashed;  // The lines of these times are not among the points.
  PointHashes points;

  // Hashing costs several times as much as reading the times. Lines mostly come in the order of their times,
  // so only those near the two ends are likely to be needed.
  static Footprint of_ends(std::string_view lines);
  static Footprint of_span(TimeSpan span) { return {span, span}; }

  // For all the points: add each piece, and then sort.
  void add(std::string_view lines);
  void sort();

  // Whether it has every point that it can have in common with the other.
  bool is_enough_for(const Footprint& other) const { return !unhashed.overlaps(other.span); }
};

}  // namespace spillway
