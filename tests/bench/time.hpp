#pragma once

#include <chrono>

namespace spillway::bench {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

}  // namespace spillway::bench
