#pragma once

#include "protocol/line_rules.hpp"
#include "protocol/parser.hpp"
#include "protocol/run_builder.hpp"
#include "protocol/skimmer.hpp"

namespace spillway {

// A line without what may stand around it: white space, byte order marks, and the NULs that end a C string.
std::string_view line_content(std::string_view text);

// Judges lines, and gives the good ones their time in nanoseconds. It holds the scratch space, so one serves
// all the connections of a listener.
class LineChecker {
 public:
  enum class Verdict { good, nothing, open_string, bad };

  LineChecker(LineRules rules, Stamper& stamper) : rules_(rules), stamper_(&stamper) {}

  const LineRules& rules() const { return rules_; }
  void use(LineRules rules, Stamper& stamper) {
    rules_ = rules;
    stamper_ = &stamper;
  }

  // Must be called when the memory behind the text has changed.
  void start_block() { skimmer_.forget(); }

  // Passes on the regular lines at the start of `text`.
  Skimmed pass_regular(std::string_view text, LineSink& sink);

  // Judges one line of any kind, without its newline, and passes it on if it is good.
  Verdict pass(std::string_view text, LineSink& sink);

  // Judges a physical line that starts inside a string. `good` means that the line ends here.
  Verdict follow_string(std::string_view text);

  // After `good` from pass().
  std::span<const Repair> repairs() const { return repairs_; }

  // After `open_string` or `bad`. The text and the number are left for the caller to fill in.
  const BadLine& fault() const { return fault_; }

  TimeScale::Suspects take_suspects() { return scale_.take_suspects(); }

  static constexpr BadLine too_long{Defect::too_long, "the line is longer than max_line_bytes"};

 private:
  Skimmed pass_lines(std::string_view text, LineSink& sink);
  Skimmed pass_runs(std::string_view text, LineSink& sink);
  bool needs_closer_look(const Line& line) const;
  char* write_time(std::string_view sent, Precision precision, char* out);
  bool set_time(Line& line, Precision precision);

  LineRules rules_;
  Stamper* stamper_;
  Skimmer skimmer_;
  Parser parser_;
  TimeScale scale_;
  BadLine fault_;
  std::vector<Repair> repairs_;
  TimestampText time_{};
  RunBuilder::Scratch run_scratch_{};
  unsigned untidy_in_a_row_ = 0;  // Lines that the Skimmer cannot pass.
};

}  // namespace spillway
