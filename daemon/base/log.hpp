#pragma once

#include <spdlog/common.h>

#include "base/time.hpp"

namespace spillway {

enum class LogFormat { text, json };

// Sends spdlog's default logger to stderr. Whatever a message holds, it comes out as one harmless line.
void start_log();
// Safe while other threads log.
void configure_log(spdlog::level::level_enum level, LogFormat format);

// From here on a thread of its own writes the log, so that nobody waits for its reader. When too many lines
// wait, the oldest are dropped. Call it before other threads start.
void move_log_to_background();
std::uint64_t log_lines_dropped();
// Waits for the lines logged so far to be written. Gives up at the deadline, or if the reader has stopped.
void drain_log(Instant deadline);

}  // namespace spillway
