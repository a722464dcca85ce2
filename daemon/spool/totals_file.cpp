#include "spool/totals_file.hpp"

#include <spdlog/spdlog.h>

#include "base/json.hpp"

namespace spillway {
namespace {

// The file always fills one sector, so a power cut leaves either the old totals or the new.
constexpr std::size_t totals_file_bytes = 512;
// Each write dirties a page or more, which a trickle of lines should not pay for often.
constexpr std::uint64_t deliveries_worth_storing = 100;

std::uint64_t count_in(const ParsedJson& object, std::string_view key) {
  const auto member = object.find(key);
  return member != object.end() && member->is_number_unsigned() ? member->get<std::uint64_t>() : 0;
}

Totals decode_totals(std::string_view text, WallTime now) {
  constexpr std::uint64_t latest =
      std::chrono::floor<std::chrono::seconds>(WallClock::duration::max()).count();
  const ParsedJson json = parse_leniently(text);
  if (!json.contains("lines_skipped")) return {.since = now};
  Totals totals{.since = WallTime(std::chrono::seconds(std::min(count_in(json, "since"), latest))),
                .lines_delivered = count_in(json, "lines_delivered"),
                .dead_letters_evicted = count_in(json, "dead_letters_evicted")};
  std::ranges::transform(reason_names, totals.lines_skipped.begin(),
                         [&](std::string_view reason) { return count_in(json["lines_skipped"], reason); });
  return totals;
}

std::string encode_totals(const Totals& totals) {
  Json skipped = Json::object();
  for (std::size_t reason = 0; reason < reason_names.size(); ++reason) {
    if (const std::uint64_t lines = totals.lines_skipped.at(reason)) skipped[reason_names.at(reason)] = lines;
  }
  std::string text = to_text({{"since", WallClock::to_time_t(totals.since)},
                              {"lines_delivered", totals.lines_delivered},
                              {"lines_skipped", skipped},
                              {"dead_letters_evicted", totals.dead_letters_evicted}});
  text.resize(std::max(text.size(), totals_file_bytes - 1), ' ');
  return text + '\n';
}

}  // namespace

TotalsFile::TotalsFile(std::unique_ptr<Storage> storage, WallTime now)
    : storage_(std::move(storage)), earlier_(decode_totals(read_whole(*storage_, file_name), now)) {}

Totals TotalsFile::lifetime(const Totals& this_run) const {
  Totals sum = earlier_;
  sum.lines_delivered += this_run.lines_delivered;
  sum.dead_letters_evicted += this_run.dead_letters_evicted;
  std::ranges::transform(sum.lines_skipped, this_run.lines_skipped, sum.lines_skipped.begin(), std::plus());
  return sum;
}

void TotalsFile::store(const Totals& this_run) {
  const std::scoped_lock lock(mutex_);
  const bool is_worth_it = !stored_ ||
                           this_run.lines_delivered >= stored_->lines_delivered + deliveries_worth_storing ||
                           this_run.lines_skipped != stored_->lines_skipped ||
                           this_run.dead_letters_evicted != stored_->dead_letters_evicted;
  if (is_worth_it && !closed_) write(this_run);
}

void TotalsFile::close(const Totals& this_run) {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  try {
    write(this_run);
  } catch (const std::system_error& error) {
    spdlog::warn("{}; the lifetime totals will be too low", error.what());
  }
}

void TotalsFile::write(const Totals& this_run) {
  const std::string text = encode_totals(lifetime(this_run));
  const auto file = storage_->open(file_name, Storage::Access::write);
  file->write(0, text);
  file->truncate(text.size());  // Whatever damaged it may have made it longer.
  stored_ = this_run;
}

}  // namespace spillway
