#include "cli/format.hpp"

#include <fmt/core.h>
#include <libsmartcols.h>
#include <unistd.h>

#include <clocale>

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

std::string format_table(const std::vector<Row>& rows) {
  // The library measures text by the locale, and this text is UTF-8 whatever the user's is.
  std::setlocale(LC_CTYPE, "C.UTF-8");  // NOLINT(concurrency-mt-unsafe): commands have one thread.
  const std::unique_ptr<libscols_table, void (*)(libscols_table*)> table(scols_new_table(),
                                                                         scols_unref_table);
  scols_table_enable_noheadings(table.get(), 1);
  scols_table_enable_noencoding(table.get(), 1);
  scols_table_set_termforce(table.get(), SCOLS_TERMFORCE_NEVER);  // Nothing is cut to fit.
  scols_table_set_column_separator(table.get(), "  ");
  for (std::size_t at = 0; at < rows.front().size(); ++at) scols_table_new_column(table.get(), "", 0, 0);
  for (const Row& row : rows) {
    libscols_line* line = scols_table_new_line(table.get(), nullptr);
    for (std::size_t at = 0; at < row.size(); ++at) scols_line_set_data(line, at, printable(row[at]).c_str());
  }
  char* text = nullptr;
  if (scols_print_table_to_string(table.get(), &text) != 0) throw std::bad_alloc();
  const std::unique_ptr<char, void (*)(void*)> owner(text, std::free);
  return std::string(text) + '\n';
}

void print_table(const std::vector<Row>& rows) {
  fmt::print("{}", format_table(rows));
}

void warn_of_suspects(std::string_view file, const TimeScale::Suspects& suspects) {
  if (suspects.in_1970 == 0) return;
  fmt::print(stderr, "{0}: note: {1} in 1970, probably meant as {2}; send them with precision {2}\n",
             printable(file), counted(suspects.in_1970, "timestamp"),
             name_of(precision_names, suspects.likely_unit));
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
