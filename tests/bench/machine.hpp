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

struct Usage {
  double anonymous_mebibytes = 0;
  // Also counts the pages of files, such as shared libraries.
  double resident_mebibytes = 0;
  double threads = 0;
};

Usage usage(pid_t process);
double open_descriptors(pid_t process);
// As the kernel counts them: a whole page each time that a clean one is written to.
double bytes_written_to_disk(pid_t process);
// Sleeps for `time`, and returns the percentage of a core that the process used meanwhile.
double watch_cpu(pid_t process, Seconds time);
// Work that is still under way, such as starting up or freeing the spool, belongs to what came before.
void await_rest(pid_t process);

// The blocks that the files below `directory` take.
double bytes_on_disk(const std::string& directory);

// A program or library that is built beside the benchmark.
std::string built_file(const std::string& name);

struct UdpQueue {
  std::size_t bytes = 0;
  std::uint64_t dropped = 0;
};

// The kernel's view of the socket that is bound to udp://127.0.0.1:PORT, if there is one.
std::optional<UdpQueue> udp_queue(const std::string& address);

}  // namespace spillway::bench
