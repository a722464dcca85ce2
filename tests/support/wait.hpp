#pragma once

#include <chrono>
#include <concepts>
#include <stdexcept>
#include <string>
#include <thread>

namespace spillway::test {

using namespace std::chrono_literals;

/// How long anything may take. Generous, because only a failing test waits it out.
inline constexpr std::chrono::seconds patience{40};

/// Polls until `condition` holds, and throws if it has not by the deadline.
void wait_until(const std::string& what, std::predicate auto condition,
                std::chrono::milliseconds limit = patience) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (auto pause = 1ms; !condition(); pause = std::min(pause * 2, 20ms)) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("gave up waiting for " + what);
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace spillway::test
