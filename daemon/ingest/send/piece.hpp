#pragma once

#include <functional>
#include <string>

#include "ledger/reason.hpp"
#include "protocol/timestamp.hpp"

namespace spillway {

// Whole lines of a file that `spillway send` loads, all for one database.
struct Piece {
  std::string database;  // Empty if there is only one.
  std::string retention_policy;
  Precision precision = Precision::unset;
  std::string sender;
  std::string_view text;  // It must last until the outcome is known.
};

// The daemon takes a piece from its start, as far as there is room. The rest must be offered again.
struct PieceOutcome {
  using Caller = std::function<void(const PieceOutcome&)>;

  // What was taken. These lines are physical ones, with comments and blank lines.
  std::size_t bytes = 0;
  std::uint64_t lines = 0;
  std::uint64_t routed = 0;
  std::uint64_t repaired = 0;
  SkipCounts skipped{};

  // Why the rest was not, if it is more than that the time was up.
  int status = 200;
  std::string obstacle;  // With status 200, it will pass.

  std::size_t max_line_bytes = 0;
};

}  // namespace spillway
