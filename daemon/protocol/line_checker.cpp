#include "protocol/line_checker.hpp"

#include "base/text.hpp"

namespace spillway {

LineChecker::Progress LineChecker::pass_regular(std::string_view text, LineSink& sink) {
  Progress done;
  Line line;
  while (done.bytes < text.size()) {
    const std::size_t length = skimmer_.read(text.substr(done.bytes), line);
    if (length == 0 || length > rules_.max_line_bytes || !set_time(line)) break;
    sink.take(line);
    done.bytes += length;
    ++done.lines;
  }
  return done;
}

LineChecker::Verdict LineChecker::pass(std::string_view text, LineSink& sink) {
  const std::string_view content = without_margins(text);
  if (content.empty() || content.front() == '#') return Verdict::nothing;
  if (content.size() > rules_.max_line_bytes) {
    fault_ = too_long;
    return Verdict::bad;
  }

  const std::size_t first_column = content.data() - text.data() + 1;
  const Parser::Result result = parser_.parse(content);
  if (result != Parser::Result::complete) {
    fault_ = {Defect::invalid, parser_.cause(), first_column + parser_.fault_offset()};
    return result == Parser::Result::open_string ? Verdict::open_string : Verdict::bad;
  }
  Line line = parser_.line();
  if (!set_time(line)) {
    fault_ = {Defect::invalid, "timestamp is out of range for the precision in use",
              first_column + content.size() - parser_.line().time.size()};
    return Verdict::bad;
  }
  sink.take(line);
  return Verdict::good;
}

LineChecker::Verdict LineChecker::follow_string(std::string_view text) {
  const Parser::Result result = parser_.resume_string(trim(text));
  if (result == Parser::Result::open_string) return Verdict::open_string;
  return result == Parser::Result::complete ? Verdict::good : Verdict::bad;
}

inline bool LineChecker::set_time(Line& line) {
  line.time = line.time.empty() ? stamper_->next() : scale_.to_ns(line.time, rules_.precision);
  return !line.time.empty();
}

}  // namespace spillway
