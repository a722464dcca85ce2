#include "watch/distinct_count.hpp"

#include <cmath>
#include <utility>

namespace spillway {

std::size_t DistinctCount::add_new(std::uint64_t hash) {
  constexpr std::size_t bytes_for_a_place = 10;
  const std::size_t places = exact_.bucket_count();
  exact_.insert(hash);
  const std::size_t growth = (exact_.bucket_count() - places) * bytes_for_a_place;
  if (exact_.size() > exact_up_to) {
    ranks_.resize(1U << index_bits);  // No more than the set, which goes.
    for (const std::uint64_t known : std::exchange(exact_, {})) add_to_sketch(known);
  }
  return growth;
}

std::uint64_t DistinctCount::count() const {
  if (ranks_.empty()) return exact_.size();
  const auto registers = static_cast<double>(ranks_.size());
  double sum = 0;
  for (const std::uint8_t rank : ranks_) sum += std::ldexp(1, -rank);
  const double estimate = 0.7213 / (1 + 1.079 / registers) * registers * registers / sum;
  // While many registers are empty, their share says more.
  const auto empty = static_cast<double>(std::ranges::count(ranks_, 0));
  const bool is_sparse = empty > 0 && estimate <= 2.5 * registers;
  return std::llround(is_sparse ? registers * std::log(registers / empty) : estimate);
}

}  // namespace spillway
