#pragma once

#include <vector>

#include "protocol/line.hpp"

namespace spillway {

std::uint64_t hash_text(std::string_view text);

// What tells one line's series from the others.
struct SeriesHashes {
  // Reuses its memory.
  void compute(const Line& line);

  std::uint64_t measurement = 0;
  std::uint64_t series = 0;         // The same whatever the order of the tags.
  std::vector<std::uint64_t> tags;  // Of each key with its value.
};

}  // namespace spillway
