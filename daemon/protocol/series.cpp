#include "protocol/series.hpp"

#include <xxhash.h>

#include <utility>

namespace spillway {

std::uint64_t hash_text(std::string_view text) {
  return XXH3_64bits(text.data(), text.size());
}

[[gnu::flatten]] void SeriesHashes::compute(const Line& line) {
  measurement = hash_text(line.measurement());
  std::uint64_t sum = measurement;  // A sum does not depend on the order of its terms.
  tags.resize(line.tags.size());
  const char* start = line.tags.start(0);
  for (std::size_t index = 0; std::uint64_t& tag : tags) {
    const char* const end = line.tags.start(++index);
    sum += tag = hash_text({std::exchange(start, end), end});
  }
  series = sum;
}

}  // namespace spillway
