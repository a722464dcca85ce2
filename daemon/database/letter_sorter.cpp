#include "database/letter_sorter.hpp"

#include <fmt/core.h>

#include "protocol/line_checker.hpp"
#include "protocol/point.hpp"

namespace spillway {

LetterCounts& LetterCounts::operator+=(const LetterCounts& other) {
  replayed += other.replayed;
  dropped += other.dropped;
  unmatched += other.unmatched;
  invalid += other.invalid;
  edit_failed += other.edit_failed;
  over_series_limit += other.over_series_limit;
  return *this;
}

LetterSorter::LetterSorter(const ReplayOptions& options, SeriesLimit& limit, std::size_t record_bytes)
    : measurements_(Patterns::for_measurements(options.measurements)),
      editor_(options.edits),
      limit_(limit),
      record_bytes_(record_bytes) {}

LetterSorter::Sorted LetterSorter::sort(const LetterFile& file, std::string_view rows) {
  sorted_ = {};
  sorted_.lines.set_record_bytes(record_bytes_);
  LineChecker checker({}, stamper_);
  const WallTime now = WallClock::now();

  for (std::size_t number = 0; const auto& [row, line, arrival] : decode_letters(rows)) {
    ++number;
    checker.use({arrival ? Precision::unset : Precision::ns, rows.size()}, stamper_);
    stamper_.set_clock(unix_ns(arrival.value_or(now)));
    if (!measurements_.matches(line ? Point(line_content(*line)).measurement() : "")) {
      verdict_ = &LetterCounts::unmatched;
    } else if (!line || checker.pass(*line, *this) != LineChecker::Verdict::good) {
      verdict_ = &LetterCounts::invalid;
    }
    if (verdict_ == &LetterCounts::invalid && file.kind != DeadLetter::Kind::invalid) {
      throw BadLetterFile(fmt::format("letter {} of {} cannot be replayed ({}); mend or remove it", number,
                                      file.name,
                                      line ? checker.fault().cause : "it is not JSON with a \"line\""));
    }
    ++(sorted_.counts.*verdict_);
    if (verdict_ != &LetterCounts::replayed && verdict_ != &LetterCounts::dropped) {
      sorted_.kept_rows.append(row).push_back('\n');
    }
  }
  return std::move(sorted_);
}

void LetterSorter::take(const Line& line) {
  verdict_ = judge(line);
  if (verdict_ != &LetterCounts::replayed) return;
  const Line& edited = editor_.line();
  sorted_.lines.add_line(edited.bytes(), [&](char* out) { return edited.write(out); });
}

LetterSorter::Counter LetterSorter::judge(const Line& line) {
  const LineEditor::Outcome outcome = editor_.edit(line);
  if (outcome == LineEditor::Outcome::no_field_left) return &LetterCounts::dropped;
  if (outcome == LineEditor::Outcome::cast_failed) return &LetterCounts::edit_failed;
  if (!limit_.is_set()) return &LetterCounts::replayed;
  hashes_.compute(editor_.line());
  return limit_.admit(hashes_, Clock::now()) ? &LetterCounts::replayed : &LetterCounts::over_series_limit;
}

}  // namespace spillway
