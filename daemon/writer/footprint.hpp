#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

// Which points some lines write. Lines that have no point in common may be stored in any order.
namespace spillway {

// Cheap, and enough to tell most batches apart.
struct TimeSpan {
  std::int64_t earliest = std::numeric_limits<std::int64_t>::max();
  std::int64_t latest = std::numeric_limits<std::int64_t>::min();

  void add(std::string_view lines);
  void add(const TimeSpan& other);
  bool overlaps(const TimeSpan& other) const { return earliest <= other.latest && other.earliest <= latest; }
};

// Sorted values of Point::hash(). A collision only has a line sent twice.
using PointHashes = std::vector<std::uint64_t>;

struct Footprint {
  TimeSpan span;
  PointHashes points;

  void add(std::string_view lines);
  // After the last add().
  void sort();
};

}  // namespace spillway
