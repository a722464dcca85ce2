#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "protocol/timestamp.hpp"
#include "spool/dead_letters.hpp"

namespace spillway::cli {

// Such as "1.5 GiB".
std::string rounded_size(std::uint64_t bytes);

// Such as "1500, 20 unsure, 3 evicted".
std::string describe(const DeadLetters::Counts& letters);

// In aligned columns, and safe for a terminal.
using Row = std::vector<std::string>;
std::string format_table(const std::vector<Row>& rows);
void print_table(const std::vector<Row>& rows);

void warn_of_suspects(std::string_view file, const TimeScale::Suspects& suspects);

void print_raw(std::string_view bytes);

}  // namespace spillway::cli
