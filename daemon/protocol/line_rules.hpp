#pragma once

#include "base/units.hpp"
#include "protocol/timestamp.hpp"

namespace spillway {

struct LineRules {
  Precision precision = Precision::ns;
  std::size_t max_line_bytes = 1_MiB;
};

}  // namespace spillway
