#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// Clean lines are what a LineReader has passed: valid, stamped, and each ended by a newline.
namespace spillway {

// Removes the first line from `lines` and returns it with its newline. A string may hold other newlines.
std::string_view take_line(std::string_view& lines);

std::vector<std::string_view> split_lines(std::string_view lines);

}  // namespace spillway
