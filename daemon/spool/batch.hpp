#pragma once

#include "spool/log_cursor.hpp"

namespace spillway {

// An unbroken run of clean lines.
struct BatchText {
  LineNumber first = 0;
  LineNumber end = 0;
  ByteBuffer text;

  std::uint64_t lines() const { return end - first; }
};

struct BatchLimits {
  std::uint64_t max_lines = 0;  // Gives way to keep one write together.
  std::size_t max_bytes = 0;
  std::uint64_t min_lines = 1;  // Both give way to this.
};

// Reads what it may of the lines from `from` up to `to`. Where the first of them are missing, the batch
// starts later; if all are, it is empty and starts at `to`.
void read_batch(LogCursor& cursor, LineNumber from, LineNumber to, const BatchLimits& limits,
                BatchText& batch);

}  // namespace spillway
