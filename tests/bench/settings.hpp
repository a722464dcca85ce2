#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include "support/process.hpp"

namespace spillway::bench {

struct Settings {
  int relay_core = 0;
  int repeats = 3;
  // Multiplies each time and each amount of load.
  double scale = 1;
  bool avx2_alone = false;

  std::uint64_t scaled(std::uint64_t count) const {
    return static_cast<std::uint64_t>(std::ceil(static_cast<double>(count) * scale));
  }

  // A relay is pinned before it starts, so that it sizes its thread pools for one core.
  test::Command pinning() const { return {"taskset", "-c", std::to_string(relay_core)}; }
};

}  // namespace spillway::bench
