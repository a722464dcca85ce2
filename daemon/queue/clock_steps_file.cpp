#include "queue/clock_steps_file.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "spool/checked_file.hpp"

namespace spillway {
namespace {

// Each row holds a line's number, a space, and its correction in milliseconds.
constexpr const char* clock_steps_name = "clock-steps";

}  // namespace

void save_clock_steps(Storage& spool, const std::vector<LineClock::Correction>& corrections) {
  std::string rows;
  for (const auto& [first, amount] : corrections) rows += fmt::format("{} {}\n", first, amount.count());
  try_to([&] {
    if (rows.empty()) return spool.remove(clock_steps_name);
    write_checked(spool, clock_steps_name, rows);
  });
}

std::vector<LineClock::Correction> read_clock_steps(Storage& spool) {
  std::string text;
  try_to([&] { text = read_checked(spool, clock_steps_name).value_or(""); });
  std::vector<LineClock::Correction> corrections;
  for (std::string_view rows = text; !rows.empty();) {
    const auto first = to_integer<LineNumber>(take_until(rows, ' '));
    const auto amount = to_integer<Millis::rep>(take_until(rows, '\n'));
    if (!first || !amount) return {};
    corrections.push_back({*first, Millis(*amount)});
  }
  return corrections;
}

}  // namespace spillway
