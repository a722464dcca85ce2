#include "cli/file_upload.hpp"

#include <fmt/core.h>

#include <thread>

#include "base/text.hpp"
#include "cli/format.hpp"

namespace spillway::cli {
namespace {

// Lines that trickle out of a pipe do not wait for a whole piece.
constexpr Millis flush_interval = 200ms;

std::string send_target(const Piece& piece) {
  return fmt::format("/send?database={}&retention_policy={}&precision={}", percent_encode(piece.database),
                     percent_encode(piece.retention_policy), name_of(precision_names, piece.precision));
}

std::string database_and_policy(const Piece& piece) {
  const bool is_plain = piece.retention_policy.empty() || piece.retention_policy == "autogen";
  return is_plain ? piece.database : piece.database + '/' + piece.retention_policy;
}

}  // namespace

std::uint64_t SendTotals::all_routed() const {
  std::uint64_t sum = 0;
  for (const auto& [database, lines] : routed) sum += lines;
  return sum;
}

void FileUpload::send() try { read_all(); } catch (const NoAnswer& error) {
  throw std::runtime_error(fmt::format("{}\n{}, though the daemon may have taken more before it could say so",
                                       error.what(), how_far()));
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("{}\n{}", error.what(), how_far()));
}

std::string FileUpload::how_far() const {
  if (lines_taken_ == 0) return file_.name() + ": no line was taken";
  return fmt::format("{}: all was taken up to line {}", file_.name(), lines_taken_);
}

void FileUpload::check_interruption() const {
  if (run_.is_interrupted != 0) throw std::runtime_error("interrupted");
}

void FileUpload::read_all() {
  PieceCutter cutter(*this, run_.rules, run_.database);
  Instant next_flush = Clock::now() + flush_interval;
  while (const std::optional<std::string_view> block = read_block(cutter)) {
    check_interruption();
    cutter.feed(*block);
    if (Clock::now() >= next_flush) {
      cutter.flush();
      next_flush = Clock::now() + flush_interval;
    }
    show_progress();
  }
  // Ctrl-C also ends the program that fills a pipe, perhaps in the middle of a line.
  check_interruption();
  cutter.finish();
  bar_.clear();
  warn_of_suspects(file_.name(), cutter.take_suspects());
}

// The whole lines before a damaged part are worth having.
std::optional<std::string_view> FileUpload::read_block(PieceCutter& cutter) try {
  return file_.read();
} catch (const std::runtime_error&) {
  cutter.flush();
  throw;
}

void FileUpload::take(const Piece& piece, std::uint64_t lines_before) {
  constexpr Millis retry_delay = 100ms;
  lines_taken_ = lines_before;
  note_other_database(piece);
  for (std::string_view text = piece.text; !text.empty();) {
    check_interruption();
    const std::size_t taken = offer(piece, text);
    text.remove_prefix(taken);
    show_progress();
    if (taken == 0) std::this_thread::sleep_for(retry_delay);
  }
}

// Whoever meant --database as a new name for an export should learn at once that it is not.
void FileUpload::note_other_database(const Piece& piece) {
  if (run_.database.empty() || piece.database == run_.database) return;
  if (std::exchange(has_noted_other_database_, true)) return;
  bar_.clear();
  fmt::print(stderr, "{}:{}: note: the file names the database \"{}\", which wins over --database\n",
             printable(file_.name()), lines_taken_ + 1, printable(piece.database));
}

std::size_t FileUpload::offer(const Piece& piece, std::string_view text) {
  const AdminResponse response = post_in_turn(run_.admin, send_target(piece), text);
  const ParsedJson outcome = parse_leniently(response.body);
  if (!outcome.contains("bytes")) throw std::runtime_error(error_in(response));

  SendTotals& totals = run_.totals;
  lines_taken_ += outcome.at("lines").get<std::uint64_t>();
  if (const std::uint64_t routed = outcome.at("routed")) totals.routed[database_and_policy(piece)] += routed;
  totals.repaired += outcome.at("repaired").get<std::uint64_t>();
  for (std::size_t reason = 0; reason < reason_names.size(); ++reason) {
    totals.skipped.at(reason) += outcome.at("skipped").value(std::string(reason_names.at(reason)), 0UL);
  }
  if (response.status != 200) {
    const bool lacks_name = response.status == 400 && piece.database.empty();
    throw std::runtime_error(error_in(response) + (lacks_name ? "; name one with --database" : ""));
  }

  const std::size_t taken = outcome.at("bytes");
  const std::string obstacle(taken == 0 ? string_member(outcome, "waiting") : "");
  if (std::exchange(obstacle_, obstacle) != obstacle && !obstacle.empty() && !bar_.is_visible()) {
    fmt::print(stderr, "{}\n", printable(fmt::format("{}: waiting: {}", file_.name(), obstacle)));
  }
  return taken;
}

void FileUpload::report(const BadLine& line) {
  bar_.clear();
  fmt::print(stderr, "{}:{}:{}: {}\n", printable(file_.name()), line.number,
             std::max<std::size_t>(line.column, 1), line.cause);
}

void FileUpload::show_progress() {
  if (!bar_.is_visible()) return;
  const std::uint64_t lines = run_.totals.all_routed();
  const std::chrono::duration<double> elapsed = Clock::now() - run_.began;
  const std::string pace = obstacle_.empty()
                               ? fmt::format("{:.0f} lines/s", static_cast<double>(lines) / elapsed.count())
                               : "waiting: " + obstacle_;
  std::optional<double> fraction;
  if (const std::uint64_t size = file_.size().value_or(0)) {
    fraction = static_cast<double>(file_.bytes_read()) / static_cast<double>(size);
  }
  bar_.show(fraction, fmt::format("{}  {}  {}", counted(lines, "line"), pace, file_.name()));
}

}  // namespace spillway::cli
