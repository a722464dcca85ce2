#include "cli/format.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/posix.hpp"
#include "base/text.hpp"

namespace spillway::cli {

std::string rounded_size(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes) / 1024;
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    if (size < 1024) return fmt::format("{:.1f} {}", size, unit);
    size /= 1024;
  }
  return fmt::format("{:.1f} TiB", size);
}

std::string describe(const DeadLetters::Counts& letters) {
  std::string text = std::to_string(letters.lines);
  if (letters.unsure > 0) text += fmt::format(", {} unsure", letters.unsure);
  if (letters.invalid > 0) text += fmt::format(", {} invalid", letters.invalid);
  if (letters.evicted > 0) text += fmt::format(", {} evicted", letters.evicted);
  return text;
}

void print_table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      widths[at] = std::max(widths[at], printable(row[at]).size());
    }
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t at = 0; at < row.size(); ++at) {
      line += fmt::format("{:{}}  ", printable(row[at]), widths[at]);
    }
    fmt::print("{}\n", trim(line));
  }
}

// A pipe or a file gets the exact bytes; a terminal must not be steered by them.
void print_raw(std::string_view bytes) {
  static const bool to_terminal = ::isatty(STDOUT_FILENO) != 0;
  while (to_terminal && !bytes.empty()) fmt::print("{}\n", printable(take_until(bytes, '\n')));
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, stdout) != 1) {
    throw_errno("cannot write", "the output");
  }
}

}  // namespace spillway::cli
