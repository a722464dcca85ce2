#pragma once

#include <spdlog/common.h>

namespace spillway {

enum class LogFormat { text, json };

// Sends spdlog's default logger to stderr. Whatever a message holds, it comes out as one harmless line.
void start_log();
// Safe while other threads log.
void configure_log(spdlog::level::level_enum level, LogFormat format);

}  // namespace spillway
