#pragma once

#include "admin/problem.hpp"
#include "admin/snapshot.hpp"

namespace spillway {

// What is wrong, worst first, and what to do about it. Empty if all is well. The status page and
// `spillway status` only show these words.
std::vector<Problem> diagnose(const Snapshot& snapshot);

}  // namespace spillway
