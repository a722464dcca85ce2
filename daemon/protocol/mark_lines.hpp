#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace spillway {

// Finds the regular lines at the start of `text` with the CPU's vector instructions, and stores the offsets
// of their marks (see BitGrammar). Stops at the first irregular line, or when `marks` is nearly full.
// Returns how many marks there are; the last is a newline.
std::size_t mark_lines(std::string_view text, std::span<std::uint32_t> marks);

}  // namespace spillway
