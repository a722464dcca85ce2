#include "protocol/line_checker.hpp"

#include "base/text.hpp"

namespace spillway {
namespace {

bool needs_guess(std::string_view time, Precision precision) {
  return precision == Precision::unset && !time.empty() && evident_unit(time) != Precision::unset;
}

}  // namespace

std::string_view line_content(std::string_view text) {
  text = without_margins(text);
  while (text.starts_with('\0')) text = without_margins(text.substr(1));
  while (text.ends_with('\0')) text = trim(text.substr(0, text.size() - 1));
  return text;
}

Skimmed LineChecker::pass_regular(std::string_view text, LineSink& sink) {
  // A sender whose lines are all untidy should not pay for a failed try before each.
  if (untidy_in_a_row_ >= 2) return {};
  const Skimmed skimmed = sink.takes_runs() ? pass_runs(text, sink) : pass_lines(text, sink);
  if (skimmed.lines > 0) untidy_in_a_row_ = 0;
  return skimmed;
}

[[gnu::flatten]] Skimmed LineChecker::pass_lines(std::string_view text, LineSink& sink) {
  return skimmer_.read(text, [&](Line line) {
    if (needs_closer_look(line) || !set_time(line, rules_.precision)) return false;
    sink.take(line);
    return true;
  });
}

[[gnu::flatten]] Skimmed LineChecker::pass_runs(std::string_view text, LineSink& sink) {
  RunBuilder run(sink, run_scratch_);
  const Skimmed skimmed = skimmer_.read(text, [&](const Line& line) {
    if (needs_closer_look(line)) return false;
    if (is_ordinary_ns(line.time, rules_.precision)) {
      run.add_as_sent(line);
      return true;
    }
    return line.body.size() <= LineRun::max_bytes &&
           run.add_copy(line.body, [&](char* out) { return write_time(line.time, rules_.precision, out); });
  });
  run.flush();
  return skimmed;
}

LineChecker::Verdict LineChecker::pass(std::string_view text, LineSink& sink) {
  const std::string_view content = line_content(text);
  if (content.empty()) return Verdict::nothing;
  if (content.front() == '#') {
    // A file whose lines end in CR alone would otherwise vanish into its first comment.
    if (!content.contains('\r')) return Verdict::nothing;
    fault_ = {Defect::invalid, Parser::lone_carriage_return,
              text.find('\r', content.data() - text.data()) + 1};
    return Verdict::bad;
  }
  if (content.size() > rules_.max_line_bytes) {
    fault_ = too_long;
    return Verdict::bad;
  }

  const std::size_t margin = content.data() - text.data();
  const Parser::Result result = parser_.parse(content);
  untidy_in_a_row_ = parser_.has_patched() || content.size() < text.size() ? untidy_in_a_row_ + 1 : 0;
  if (result != Parser::Result::complete) {
    fault_ = {Defect::invalid, parser_.cause(), margin + parser_.fault_offset() + 1};
    return result == Parser::Result::open_string ? Verdict::open_string : Verdict::bad;
  }

  Line line = parser_.line();
  const std::size_t time_column = margin + content.size() - line.time.size() + 1;
  const bool guesses_unit = needs_guess(line.time, rules_.precision);
  if (!set_time(line, guesses_unit ? Precision::automatic : rules_.precision)) {
    fault_ = {Defect::invalid, "timestamp is out of range for the precision in use", time_column};
    return Verdict::bad;
  }

  repairs_.clear();
  for (const Repair& repair : parser_.repairs()) repairs_.push_back({repair.flaw, margin + repair.column});
  if (guesses_unit) repairs_.push_back({Flaw::time_unit, time_column});
  if (content.size() < without_margins(text).size()) repairs_.push_back({Flaw::nul, text.find('\0') + 1});
  sink.take(line);
  return Verdict::good;
}

LineChecker::Verdict LineChecker::follow_string(std::string_view text) {
  const Parser::Result result = parser_.resume_string(line_content(text));
  if (result == Parser::Result::open_string) return Verdict::open_string;
  return result == Parser::Result::complete ? Verdict::good : Verdict::bad;
}

// For a line that points into the input.
inline bool LineChecker::needs_closer_look(const Line& line) const {
  const auto length = static_cast<std::size_t>(line.time.end() - line.body.begin());
  return length > rules_.max_line_bytes ||
         (!is_ordinary_ns(line.time, rules_.precision) && needs_guess(line.time, rules_.precision));
}

inline char* LineChecker::write_time(std::string_view sent, Precision precision, char* out) {
  if (!sent.empty()) return scale_.write_ns(sent, precision, out);
  scale_.count_stamp(stamper_->last());
  return stamper_->write_next(out);
}

inline bool LineChecker::set_time(Line& line, Precision precision) {
  if (is_ordinary_ns(line.time, precision)) return true;
  const char* const end = write_time(line.time, precision, time_.data());
  if (end != nullptr) line.time = {time_.data(), end};
  return end != nullptr;
}

}  // namespace spillway
