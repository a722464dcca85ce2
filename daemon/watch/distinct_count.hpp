#pragma once

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <vector>

namespace spillway {

// How many different hashes it was given, in about 4 KiB. It is exact at first, and then a HyperLogLog
// (Flajolet and others, 2007) with a standard error of 1.6%.
class DistinctCount {
 public:
  static constexpr std::size_t exact_up_to = 256;

  // Returns how many bytes of memory that has cost.
  std::size_t add(std::uint64_t hash) {
    if (!ranks_.empty()) {
      add_to_sketch(hash);
      return 0;
    }
    return exact_.contains(hash) ? 0 : add_new(hash);
  }
  std::uint64_t count() const;

 private:
  static constexpr int index_bits = 12;

  struct AlreadyHashed {
    using is_avalanching = void;
    std::size_t operator()(std::uint64_t hash) const { return hash; }
  };

  std::size_t add_new(std::uint64_t hash);
  // The low bits pick a register. It keeps the longest run of leading zeros, and one of N takes 2^N tries.
  void add_to_sketch(std::uint64_t hash) {
    std::uint8_t& rank = ranks_[hash % (1U << index_bits)];
    rank = std::max(rank, static_cast<std::uint8_t>(std::countl_zero(hash) + 1));
  }

  boost::unordered_flat_set<std::uint64_t, AlreadyHashed> exact_;
  std::vector<std::uint8_t> ranks_;
};

}  // namespace spillway
