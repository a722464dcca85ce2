#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/export_comment.hpp"
#include "cli/format.hpp"
#include "cli/route_preview.hpp"
#include "cli/text_file.hpp"
#include "config/load.hpp"
#include "protocol/line_reader.hpp"

namespace spillway::cli {
namespace {

class Findings final : public LineSink {
 public:
  // There is a preview only with a configuration.
  Findings(std::string_view file, LineRules rules, RoutePreview* preview, const Options& options)
      : file_(printable(file)), checker_(rules, stamper_), preview_(preview), options_(options) {
    stamper_.set_clock(unix_ns(WallClock::now()));
  }

  LineReader& reader() { return reader_; }
  TimeScale::Suspects take_suspects() { return checker_.take_suspects(); }

  void take(const Line& line) override {
    if (preview_ == nullptr) return dump(line);
    // The reader counts regular lines in a row only after the last of them.
    number_ = std::max(number_, reader_.lines_read()) + 1;
    LineEditor& editor = preview_->editor();
    const LineEditor::Outcome outcome = editor.edit(line);
    if (outcome == LineEditor::Outcome::kept) return dump_with_destination(editor.line());
    const bool is_meant = outcome == LineEditor::Outcome::no_field_left;
    report(number_, 1, fmt::format("{}{}", is_meant ? "warning: " : "", printable(editor.cause())));
    is_clean_ = is_clean_ && is_meant;
  }

  void skip(const BadLine& line) override {
    if (is_in_ddl_) return;
    report(line.number, std::max<std::size_t>(line.column, 1), line.cause);
    is_clean_ = false;
  }

  void note_repairs(const RepairedLine& line) override {
    for (const Repair& repair : line.repairs) {
      report(line.number, repair.column, fmt::format("warning: {}", repair.description()));
    }
  }

  void note_comment(std::string_view text) override {
    const std::optional<ExportComment> comment = ExportComment::read(text);
    if (!comment) return;
    is_in_ddl_ = comment->kind == ExportComment::Kind::ddl;
    if (!comment->names_target()) return;
    LineRules rules = checker_.rules();
    rules.precision = export_precision(*value_named(precision_names, options_.precision));
    checker_.use(rules, stamper_);
  }

  bool is_clean() const { return is_clean_; }

 private:
  void report(std::uint64_t line, std::size_t column, std::string_view finding) const {
    fmt::print(options_.dump ? stderr : stdout, "{}:{}:{}: {}\n", file_, line, column, finding);
  }

  void dump(const Line& line) const {
    if (options_.dump) print_raw(fmt::format("{} {}\n", line.body, line.time));
  }

  // As a comment, so that the output is still line protocol.
  void dump_with_destination(const Line& line) {
    const std::string& destination = preview_->destination_of(line);
    if (options_.dump && std::exchange(destination_, destination) != destination) {
      print_raw(fmt::format("# {}\n", destination));
    }
    dump(line);
  }

  std::string file_;
  Stamper stamper_;
  LineChecker checker_;
  LineReader reader_{checker_, *this};
  RoutePreview* preview_;
  const Options& options_;
  std::uint64_t number_ = 0;  // Of the latest good line.
  std::string_view destination_;
  bool is_in_ddl_ = false;
  bool is_clean_ = true;
};

const ListenerConfig& chosen_listener(const Options& options, const Config& config) {
  if (options.listener <= config.listeners.size()) return config.listeners[options.listener - 1];
  throw ConfigError(fmt::format("--listener is {}, but the configuration has {}", options.listener,
                                counted(config.listeners.size(), "listener")));
}

bool lint_file(const std::string& file, LineRules rules, RoutePreview* preview, const Options& options) {
  TextFile input(file);
  Findings findings(input.name(), rules, preview, options);
  LineReader& reader = findings.reader();
  while (const std::optional<std::string_view> block = input.read()) reader.feed(*block);
  reader.finish();
  warn_of_suspects(input.name(), findings.take_suspects());
  return findings.is_clean();
}

}  // namespace

int lint(const Options& options) {
  LineRules rules{.precision = *value_named(precision_names, options.precision)};
  std::unique_ptr<RoutePreview> preview;
  if (!options.config.empty()) {
    const Config config = parse_config(find_config(options.config));
    const ListenerConfig& listener = chosen_listener(options, config);
    preview = std::make_unique<RoutePreview>(config, listener);
    if (rules.precision == Precision::unset) rules.precision = listener.rules.precision;
    rules.max_line_bytes = config.send_listener.rules.max_line_bytes;  // As long as any listener allows.
  }
  bool all_clean = true;
  for (const std::string& file : options.files.empty() ? std::vector<std::string>{"-"} : options.files) {
    try {
      all_clean = lint_file(file, rules, preview.get(), options) && all_clean;
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "{}\n", printable(error.what()));
      all_clean = false;
    }
  }
  return all_clean ? 0 : 1;
}

}  // namespace spillway::cli
