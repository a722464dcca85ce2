#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace spillway::bench {

inline double percentile(std::vector<double> values, double percent) {
  std::ranges::sort(values);
  const double rank = std::ceil(static_cast<double>(values.size()) * percent / 100);
  return values.at(static_cast<std::size_t>(rank) - 1);
}

}  // namespace spillway::bench
