#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/format.hpp"
#include "cli/remote.hpp"

namespace spillway::cli {
namespace {

constexpr std::size_t shown_measurements = 20;

std::string widest_tag(const ParsedJson& tag) {
  if (tag.is_null()) return "";
  return fmt::format("{} ({})", string_member(tag, "key"), counted(tag.at("values"), "value"));
}

// One row for each sender, of which the first also has the measurement.
void add_rows(const ParsedJson& measurement, std::vector<Row>& rows) {
  const std::uint64_t lines = measurement.at("lines");
  Row row{measurement.at("name"), std::to_string(lines), rounded_size(measurement.at("bytes")),
          measurement.at("series").dump(), widest_tag(measurement.at("widest_tag"))};
  for (const ParsedJson& sender : measurement.at("senders")) {
    const double share = sender.at("lines").get<double>() / static_cast<double>(lines);
    row.push_back(fmt::format("{:3.0f}% {}", 100 * share, string_member(sender, "sender")));
    rows.push_back(std::exchange(row, Row(row.size() - 1)));
  }
}

}  // namespace

int top(const Options& options) {
  const ParsedJson report = ask_daemon(options, "GET", fmt::format("/top?seconds={}", options.seconds),
                                       std::chrono::seconds(options.seconds))
                                .json;
  if (report.contains("error")) throw std::runtime_error(report.at("error").get<std::string>());
  if (options.json) {
    print_raw(report.dump(2) + '\n');
    return 0;
  }
  const ParsedJson& measurements = report.at("measurements");
  std::vector<Row> rows{{"MEASUREMENT", "LINES", "BYTES", "SERIES", "WIDEST TAG", "SENDERS"}};
  std::uint64_t all_lines = report.at("other").at("lines");
  std::uint64_t unshown_lines = all_lines;
  for (std::size_t index = 0; index < measurements.size(); ++index) {
    const std::uint64_t lines = measurements[index].at("lines");
    all_lines += lines;
    if (index < shown_measurements) {
      add_rows(measurements[index], rows);
    } else {
      unshown_lines += lines;
    }
  }
  fmt::print("{} came in {} s\n", counted(all_lines, "good line"), options.seconds);
  if (measurements.empty()) return 0;
  if (unshown_lines > 0) rows.push_back({"(all others)", std::to_string(unshown_lines), "", "", "", ""});
  fmt::print("\n");
  print_table(rows);
  return 0;
}

}  // namespace spillway::cli
