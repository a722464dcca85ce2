#pragma once

#include <fmt/core.h>

#include <string>

namespace spillway {

// What is wrong with a line, and where. The column is 0 when no one place is at fault.
inline std::string at_column(std::string_view cause, std::size_t column) {
  return column == 0 ? std::string(cause) : fmt::format("column {}: {}", column, cause);
}

}  // namespace spillway
