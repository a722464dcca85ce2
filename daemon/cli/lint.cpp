#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/posix.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/format.hpp"
#include "config/load.hpp"
#include "protocol/line_reader.hpp"

namespace spillway::cli {
namespace {

class Findings final : public LineSink {
 public:
  Findings(std::string_view file, bool dump) : file_(printable(file)), dump_(dump) {}

  void take(const Line& line) override {
    if (dump_) print_raw(fmt::format("{} {}\n", line.body, line.time));
  }

  void skip(const BadLine& line) override {
    report(line.number, std::max<std::size_t>(line.column, 1), line.cause);
    is_clean_ = false;
  }

  void note_repairs(const RepairedLine& line) override {
    for (const Repair& repair : line.repairs) {
      report(line.number, repair.column, fmt::format("warning: {}", repair.description()));
    }
  }

  bool is_clean() const { return is_clean_; }

 private:
  void report(std::uint64_t line, std::size_t column, std::string_view finding) const {
    fmt::print(dump_ ? stderr : stdout, "{}:{}:{}: {}\n", file_, line, column, finding);
  }

  std::string file_;
  bool dump_;
  bool is_clean_ = true;
};

// With a configuration, a line may be as long as some listener allows.
LineRules rules_for(const Options& options) {
  LineRules rules{.precision = *value_named(precision_names, options.precision)};
  if (options.config.empty()) return rules;
  rules.max_line_bytes = 0;
  for (const ListenerConfig& listener : parse_config(find_config(options.config)).listeners) {
    rules.max_line_bytes = std::max(rules.max_line_bytes, listener.rules.max_line_bytes);
  }
  return rules;
}

bool lint_file(const std::string& file, LineChecker& checker, bool dump) {
  const bool is_stdin = file == "-";
  const std::string name = is_stdin ? "<stdin>" : file;
  const Descriptor input = is_stdin ? Descriptor(::dup(STDIN_FILENO)) : open_file(file, O_RDONLY);
  Findings findings(name, dump);
  LineReader reader(checker, findings);
  std::string block(128_KiB, '\0');
  while (const std::size_t count = read_some(input, block.data(), block.size(), name)) {
    reader.feed({block.data(), count});
  }
  reader.finish();

  if (const TimeScale::Suspects suspects = checker.take_suspects(); suspects.in_1970 > 0) {
    fmt::print(stderr, "{0}: note: {1} in 1970, probably meant as {2}; send them with precision {2}\n",
               printable(name), counted(suspects.in_1970, "timestamp"),
               name_of(precision_names, suspects.likely_unit));
  }
  return findings.is_clean();
}

}  // namespace

int lint(const Options& options) {
  Stamper stamper;
  stamper.set_clock(unix_ns(WallClock::now()));
  LineChecker checker(rules_for(options), stamper);
  bool all_clean = true;
  for (const std::string& file : options.files.empty() ? std::vector<std::string>{"-"} : options.files) {
    try {
      all_clean = lint_file(file, checker, options.dump) && all_clean;
    } catch (const std::system_error& error) {
      fmt::print(stderr, "{}\n", printable(error.what()));
      all_clean = false;
    }
  }
  return all_clean ? 0 : 1;
}

}  // namespace spillway::cli
