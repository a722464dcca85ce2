#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace spillway::test {

using Lines = std::vector<std::string>;

Lines split_lines(std::string_view text);

/// Ends every line with a newline.
std::string join_lines(const Lines& lines);

/// `count` distinct points: "m v=1i 1", "m v=2i 2" and so on, counted from `first`.
Lines numbered_lines(std::size_t count, std::size_t first = 1);

std::string gzip(std::string_view text);

/// Throws unless `data` is one whole gzip member.
std::string gunzip(std::string_view data);

}  // namespace spillway::test
