#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace spillway {

// Makes room in a map that must stay bounded and keep its largest values. Halving, unlike erasing one at a
// time, costs each insertion a constant. `on_erase` sees each value before it goes.
template <class Map, class Size, class OnErase>
void erase_smaller_half(Map& map, Size size_of, OnErase on_erase) {
  std::vector<std::pair<std::uint64_t, typename Map::key_type>> sizes;
  sizes.reserve(map.size());
  for (const auto& [key, value] : map) sizes.emplace_back(size_of(value), key);
  const std::size_t half = (sizes.size() + 1) / 2;
  std::ranges::nth_element(sizes, sizes.begin() + half);
  sizes.resize(half);
  for (const auto& [size, key] : sizes) {
    on_erase(map.at(key));
    map.erase(key);
  }
}

}  // namespace spillway
