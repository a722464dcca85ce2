#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace spillway::cli {

// Such as "1.5 GiB".
std::string rounded_size(std::uint64_t bytes);

// In aligned columns, and safe for a terminal.
using Row = std::vector<std::string>;
void print_table(const std::vector<Row>& rows);

void print_raw(std::string_view bytes);

}  // namespace spillway::cli
