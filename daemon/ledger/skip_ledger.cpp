#include "ledger/skip_ledger.hpp"

#include <algorithm>
#include <utility>

namespace spillway {

SkipLedger::SkipLedger(std::size_t max, Millis window)
    : max_(std::max<std::size_t>(max, 1)), window_(window) {}

SkipLedger::Verdict SkipLedger::observe(Key skip, std::string_view reader, Instant now) {
  if (!skips_.insert(skip).second) return {Verdict::Kind::duplicate};
  skips_in_order_.push_back(skip);
  if (skips_in_order_.size() > max_) {
    skips_.erase(skips_in_order_.front());
    skips_in_order_.pop_front();
  }

  const auto found = readers_by_name_.find(reader);
  if (found == readers_by_name_.end()) {
    if (readers_.size() == max_) {
      readers_by_name_.erase(readers_.front().name);
      readers_.pop_front();
    }
    readers_.push_back({std::string(reader), now});
    readers_by_name_.emplace(readers_.back().name, &readers_.back());
    return {Verdict::Kind::log};
  }
  Reader* const known = found->second;
  if (now - known->last_logged < window_) {
    ++known->held;
    return {Verdict::Kind::count};
  }
  known->last_logged = now;
  return {Verdict::Kind::log, std::exchange(known->held, 0)};
}

}  // namespace spillway
