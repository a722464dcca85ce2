#include "cli/piece_cutter.hpp"

#include <cassert>
#include <utility>

#include "base/text.hpp"
#include "base/time.hpp"
#include "cli/export_comment.hpp"

namespace spillway::cli {
namespace {

// Each piece costs a request and a sync.
constexpr std::size_t piece_bytes = 2_MiB;
// A line that is this much over the limit is too long, whatever margins it has.
constexpr std::size_t surely_too_long_by = 1_KiB;
constexpr std::size_t short_search_bytes = 1_KiB;

}  // namespace

PieceCutter::PieceCutter(Receiver& receiver, LineRules rules, std::string database)
    : receiver_(receiver),
      checker_(rules, stamper_),
      piece_{.database = std::move(database), .precision = rules.precision} {
  stamper_.set_clock(unix_ns(WallClock::now()));
}

void PieceCutter::feed(std::string_view text) {
  if (text_.size() - fed_ > checker_.rules().max_line_bytes + surely_too_long_by) {
    text.remove_prefix(std::min(text.find('\n'), text.size()));
  }
  text_ += text;
  const std::size_t last_newline = text.rfind('\n');
  if (last_newline == std::string_view::npos) return;
  const std::size_t start = std::exchange(fed_, text_.size() - text.size() + last_newline + 1);
  reader_.feed(std::string_view(text_).substr(start, fed_ - start));
  if (fed_ >= piece_bytes) flush();
}

void PieceCutter::flush() {
  cut_after(reader_.lines_read());
  text_.erase(0, start_.bytes);
  fed_ -= start_.bytes;
  start_.bytes = cursor_.bytes = 0;
}

void PieceCutter::finish() {
  if (fed_ < text_.size()) feed("\n");
  reader_.finish();
  flush();
}

void PieceCutter::skip(const BadLine& line) {
  if (is_in_ddl_) {
    cut_after(line.number - 1);
    return cut_after(line.number);
  }
  has_lines_ = true;
  receiver_.report(line);
  // The daemon would search far for the closing quote, and then have to take all those lines in one slice.
  if (!line.text.contains('"')) return;
  const std::string_view next = std::string_view(text_).substr(end_of_line(line.number), short_search_bytes);
  if (!next.contains('"')) cut_after(line.number);
}

void PieceCutter::note_comment(std::string_view text) {
  using enum ExportComment::Kind;
  const std::optional<ExportComment> comment = ExportComment::read(text);
  if (!comment) return;
  is_in_ddl_ = comment->kind == ddl;
  if (!comment->names_target()) return;

  cut_after(reader_.lines_read());
  (comment->kind == database ? piece_.database : piece_.retention_policy) = comment->name;
  piece_.precision = export_precision(piece_.precision);
}

std::size_t PieceCutter::end_of_line(std::uint64_t number) {
  assert(number >= cursor_.lines);
  for (; cursor_.lines < number; ++cursor_.lines) cursor_.bytes = text_.find('\n', cursor_.bytes) + 1;
  return cursor_.bytes;
}

void PieceCutter::cut_after(std::uint64_t number) {
  piece_.text = std::string_view(text_).substr(start_.bytes, end_of_line(number) - start_.bytes);
  if (std::exchange(has_lines_, false)) receiver_.take(piece_, start_.lines);
  start_ = cursor_;
}

}  // namespace spillway::cli
