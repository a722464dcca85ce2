#include "ledger/reporter.hpp"

#include <spdlog/spdlog.h>
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "ledger/column.hpp"

namespace spillway {
namespace {

constexpr std::size_t sample_bytes = 256;

spdlog::level::level_enum level_of(std::optional<Reason> reason) {
  if (!reason) return spdlog::level::err;
  return reason == Reason::filtered ? spdlog::level::info : spdlog::level::warn;
}

void note_sighting(SkipEntry& entry, const Skip& skip) {
  ++entry.sightings;
  entry.sender = skip.sender;
  entry.last_seen = WallClock::from_time_t(std::time(nullptr));
}

void log(const SkipEntry& entry, std::uint64_t held) {
  spdlog::log(level_of(entry.reason), "{}: skipped {}{}: {}{}{}{}{}", entry.reader,
              entry.exact ? "" : "about ", counted(entry.lines, "line"), entry.detail(),
              entry.sample.empty() ? "" : ": ", entry.sample,
              entry.sender.empty() ? "" : fmt::format(" (from {})", entry.sender),
              held == 0 ? "" : fmt::format(" ({} since the last report)", counted(held, "more skip")));
}

void log_summary(std::string_view owner, std::optional<Reason> reason, std::uint64_t count,
                 std::uint64_t total) {
  const std::string loss =
      reason ? fmt::format("{} {}: skipped {}", owner, reason_names[*reason], counted(count, "line"))
             : fmt::format("{}: lost {} (evicted or removed)", owner, counted(count, "dead letter"));
  spdlog::log(level_of(reason), "{} since the last report, and {} in all", loss, total);
}

}  // namespace

std::string SkipEntry::detail() const {
  return at_column(cause, column);
}

Reporter::Channel::Channel(Reporter& reporter, std::string_view owner)
    : reporter_(&reporter),
      owner_(std::make_shared<Owner>(Owner{std::string(owner), XXH3_64bits(owner.data(), owner.size())})) {}

void Reporter::Channel::report(const Skip& skip) const {
  reporter_->report(owner_, skip);
}

void Reporter::Channel::report_lost_letters(std::uint64_t letters, std::string_view why) const {
  reporter_->report_lost_letters(owner_, letters, why);
}

void Reporter::configure(std::size_t max, Millis window) {
  std::unique_lock lock(mutex_);
  if (max == ledger_.max() && window == ledger_.window()) return;
  ledger_ = SkipLedger(max, window);
  lock.unlock();
  log_summaries();  // Their windows have ended with the old ledger.
}

void Reporter::report(const std::shared_ptr<Owner>& owner, const Skip& skip) {
  const std::uint64_t seed =
      owner->seed + skip.discriminator * reason_names.size() + std::to_underlying(skip.reason);
  const SkipLedger::Key key = XXH3_64bits_withSeed(skip.sample.data(), skip.sample.size(), seed);
  const Instant now = Clock::now();

  std::unique_lock lock(mutex_);
  lines_skipped_[skip.reason] += skip.lines;
  if (after_next_skip_) std::exchange(after_next_skip_, nullptr)();
  reader_.assign(owner->name).append(1, ' ').append(reason_names[skip.reason]);
  const SkipLedger::Verdict verdict = ledger_.observe(key, reader_, now);
  if (verdict.kind == SkipLedger::Verdict::Kind::duplicate) {
    ++duplicates_;
    const auto entry = std::ranges::find(recent_, key, &SkipEntry::key);
    if (entry != recent_.end()) note_sighting(*entry, skip);
    return keep_for_summary(owner, skip.reason, skip.lines, now);
  }
  const SkipEntry& entry = remember(key, skip);
  if (verdict.kind == SkipLedger::Verdict::Kind::count) {
    return keep_for_summary(owner, skip.reason, skip.lines, now);
  }

  begin_window(owner->losses[skip.reason], skip.lines, now);
  const SkipEntry logged = entry;
  lock.unlock();
  log(logged, verdict.held);
}

void Reporter::report_lost_letters(const std::shared_ptr<Owner>& owner, std::uint64_t letters,
                                   std::string_view why) {
  const Instant now = Clock::now();
  std::unique_lock lock(mutex_);
  Losses& losses = owner->losses[std::nullopt];
  if (now < losses.window_end) return keep_for_summary(owner, std::nullopt, letters, now);
  begin_window(losses, letters, now);
  lock.unlock();
  spdlog::error("{}: lost {}: {}", owner->name, counted(letters, "dead letter"), why);
}

const SkipEntry& Reporter::remember(SkipLedger::Key key, const Skip& skip) {
  SkipEntry& entry = recent_[counted_++ % recent_.size()];
  entry.key = key;
  entry.reader = reader_;
  entry.reason = skip.reason;
  entry.lines = skip.lines;
  entry.exact = skip.exact;
  entry.cause = skip.detail;
  entry.column = skip.column;
  entry.sample = shorten(skip.sample, sample_bytes);
  entry.sightings = 0;
  note_sighting(entry, skip);
  entry.first_seen = entry.last_seen;
  return entry;
}

void Reporter::begin_window(Losses& losses, std::uint64_t logged, Instant now) const {
  losses.total += logged;
  losses.window_end = now + ledger_.window();
}

void Reporter::keep_for_summary(const std::shared_ptr<Owner>& owner, std::optional<Reason> reason,
                                std::uint64_t count, Instant now) {
  Losses& losses = owner->losses[reason];
  const bool has_summary = losses.unlogged > 0;
  losses.total += count;
  losses.unlogged += count;
  if (has_summary || count == 0) return;
  // A duplicate may come long after its reader's last window, and the window may have been shortened.
  const Instant latest = now + ledger_.window();
  const Instant due = now < losses.window_end ? std::min(losses.window_end, latest) : latest;
  const auto added = summaries_.emplace(due, Summary{owner, reason});
  if (added == summaries_.begin() && on_earlier_summary_) on_earlier_summary_();
}

SkipCounts Reporter::lines_skipped() const {
  const std::scoped_lock lock(mutex_);
  return lines_skipped_;
}

void Reporter::after_next_skip(std::function<void()> callback) {
  const std::scoped_lock lock(mutex_);
  after_next_skip_ = std::move(callback);
}

void Reporter::on_earlier_summary(std::function<void()> callback) {
  const std::scoped_lock lock(mutex_);
  on_earlier_summary_ = std::move(callback);
}

std::optional<Instant> Reporter::log_summaries(Instant now) {
  std::unique_lock lock(mutex_);
  while (!summaries_.empty() && summaries_.begin()->first <= now) {
    const Summary summary = std::move(summaries_.extract(summaries_.begin()).mapped());
    Losses& losses = summary.owner->losses[summary.reason];
    const std::uint64_t count = std::exchange(losses.unlogged, 0);
    const std::uint64_t total = losses.total;
    lock.unlock();
    log_summary(summary.owner->name, summary.reason, count, total);
    lock.lock();
  }
  return summaries_.empty() ? std::nullopt : std::optional(summaries_.begin()->first);
}

LedgerStats Reporter::stats() const {
  const std::scoped_lock lock(mutex_);
  LedgerStats stats{ledger_.size(), ledger_.max(), ledger_.window(),
                    counted_,       duplicates_,   {ledger_.readers().begin(), ledger_.readers().end()}};
  for (auto index = counted_ - std::min<std::uint64_t>(counted_, recent_.size()); index < counted_; ++index) {
    stats.recent.push_back(recent_[index % recent_.size()]);
  }
  return stats;
}

}  // namespace spillway
