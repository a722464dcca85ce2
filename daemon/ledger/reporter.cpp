#include "ledger/reporter.hpp"

#include <spdlog/spdlog.h>
#include <xxhash.h>

#include <algorithm>

#include "base/text.hpp"

namespace spillway {
namespace {

constexpr std::size_t sample_bytes = 256;

void log(const SkipEntry& entry, std::uint64_t held) {
  spdlog::log(entry.reason == Reason::filtered ? spdlog::level::info : spdlog::level::warn,
              "{}: skipped {}{}: {}{}{}{}", entry.reader, entry.exact ? "" : "about ",
              counted(entry.lines, "line"), entry.detail(), entry.sample.empty() ? "" : ": ", entry.sample,
              held == 0 ? "" : fmt::format(" ({} since the last report)", counted(held, "more skip")));
}

}  // namespace

std::string SkipEntry::detail() const {
  return column == 0 ? cause : fmt::format("column {}: {}", column, cause);
}

Reporter::Channel::Channel(Reporter& reporter, std::string_view owner)
    : reporter_(&reporter), seed_(XXH3_64bits(owner.data(), owner.size())) {
  std::ranges::transform(reason_names, readers_.begin(),
                         [&](std::string_view reason) { return fmt::format("{} {}", owner, reason); });
}

void Reporter::Channel::report(const Skip& skip) const {
  const std::uint64_t seed = seed_ + skip.stretch * reason_names.size() + static_cast<unsigned>(skip.reason);
  reporter_->report(XXH3_64bits_withSeed(skip.sample.data(), skip.sample.size(), seed), readers_[skip.reason],
                    skip);
}

void Reporter::configure(std::size_t max, Millis window) {
  const std::scoped_lock lock(mutex_);
  if (max != ledger_.max() || window != ledger_.window()) ledger_ = SkipLedger(max, window);
}

void Reporter::report(SkipLedger::Key key, const std::string& reader, const Skip& skip) {
  std::unique_lock lock(mutex_);
  const SkipLedger::Verdict verdict = ledger_.observe(key, reader, Clock::now());
  if (verdict.kind == SkipLedger::Verdict::Kind::duplicate) {
    ++duplicates_;
    const auto entry = std::ranges::find(recent_, key, &SkipEntry::key);
    if (entry != recent_.end()) ++entry->sightings;
    return;
  }

  SkipEntry& entry = recent_[counted_++ % recent_.size()];
  entry.key = key;
  entry.reader = reader;
  entry.reason = skip.reason;
  entry.lines = skip.lines;
  entry.exact = skip.exact;
  entry.cause = skip.detail;
  entry.column = skip.column;
  entry.sample = shorten(skip.sample, sample_bytes);
  entry.first_seen = WallClock::from_time_t(std::time(nullptr));
  entry.sightings = 1;
  if (verdict.kind == SkipLedger::Verdict::Kind::log) {
    const SkipEntry logged = entry;
    lock.unlock();  // The log may be slow, and /stats must not be.
    log(logged, verdict.held);
  }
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
