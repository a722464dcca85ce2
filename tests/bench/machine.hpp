#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "bench/time.hpp"

namespace spillway::bench {

// Moves this process to one core and returns another, for the relay. Call it before any thread starts.
int claim_cores();

// A thousand connections need more descriptors than the usual soft limit. Relays inherit this.
void raise_descriptor_limit();

// Puts every temporary directory, and so every spool, below `directory`. Refuses one that is in memory.
void keep_files_in(const std::string& directory);

std::string processor_name();

// User and system time of all threads, also those that have ended, counted in nanoseconds.
Seconds cpu_time(pid_t process);
std::size_t resident_memory(pid_t process);

struct UdpQueue {
  std::size_t bytes = 0;
  std::uint64_t dropped = 0;
};

// The kernel's view of the socket that is bound to udp://127.0.0.1:PORT, if there is one.
std::optional<UdpQueue> udp_queue(const std::string& address);

}  // namespace spillway::bench
