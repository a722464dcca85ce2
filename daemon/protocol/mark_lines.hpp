#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace spillway {

struct MarkedLines {
  std::size_t marks = 0;  // The last one is a newline.
  bool next_is_irregular = false;
  bool is_ascii = false;
};

// Finds the regular lines at the start of `text` with the CPU's vector instructions, and stores the offsets
// of their marks (see BitGrammar). Stops at the first irregular line, or when `marks` is nearly full.
MarkedLines mark_lines(std::string_view text, std::span<std::uint32_t> marks);

}  // namespace spillway
