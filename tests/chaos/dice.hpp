#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <random>

namespace spillway::test::chaos {

/// The seed fixes the choices. Where each of them strikes still depends on the scheduler.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  /// Dice of its own for another thread.
  Dice split() { return Dice(engine_()); }

  std::size_t between(std::size_t least, std::size_t most) {
    return std::uniform_int_distribution(least, most)(engine_);
  }
  std::chrono::milliseconds milliseconds(std::size_t least, std::size_t most) {
    return std::chrono::milliseconds(between(least, most));
  }
  bool one_in(std::size_t count) { return between(1, count) == 1; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace spillway::test::chaos
