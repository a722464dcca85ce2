#pragma once

#include "queue/line_clock.hpp"
#include "spool/storage.hpp"

// Keeps a LineClock's corrections across a restart. Both wait for the disk. Neither throws: without the file,
// ages follow the wall clock.
namespace spillway {

// With none, the file is removed.
void save_clock_steps(Storage& spool, const std::vector<LineClock::Correction>& corrections);
std::vector<LineClock::Correction> read_clock_steps(Storage& spool);

}  // namespace spillway
