#include "bench/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace spillway::bench {

Table::Table(std::string title, std::vector<std::string> columns)
    : title_(std::move(title)), columns_(std::move(columns)) {
  // Rows are not known ahead, so the columns of names get room for the usual ones.
  for (auto& column : columns_) column = fmt::format("{:{}}", column, &column == &columns_.front() ? 22 : 9);
}

void Table::add(const std::vector<std::string>& cells) {
  if (!std::exchange(begun_, true)) {
    fmt::print("\n### {}\n\n", title_);
    print(columns_);
    print(std::vector<std::string>(columns_.size(), "---"));
  }
  print(cells);
}

void Table::print(const std::vector<std::string>& cells) const {
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    fmt::print("| {:{}} ", at < cells.size() ? cells[at] : "", columns_[at].size());
  }
  fmt::print("|\n");
  std::fflush(stdout);
}

std::string figure(double value) {
  if (!std::isfinite(value)) return "-";
  if (value == std::round(value)) return fmt::format("{:.0f}", value);
  const int decimals = 2 - static_cast<int>(std::floor(std::log10(std::abs(value))));
  return fmt::format("{:.{}f}", value, std::clamp(decimals, 0, 4));
}

}  // namespace spillway::bench
