#include "watch/tap.hpp"

#include <fmt/core.h>

namespace spillway {

void Tap::observe(const Line& line, const Peer& /*sender*/) {
  if (!measurements_.matches(line.measurement())) return;
  const std::scoped_lock lock(mutex_);
  const std::size_t before = unread_.size();
  if (before >= max_unread_bytes) {
    ++missed_;
    return;
  }
  line.write(unread_.extend(line.bytes()).data());
  if (before < worth_a_wake_up && unread_.size() >= worth_a_wake_up) has_enough_.notify_one();
}

std::string_view Tap::read(Millis patience) {
  being_read_.clear();
  std::unique_lock lock(mutex_);
  has_enough_.wait_for(lock, patience, [&] { return unread_.size() >= worth_a_wake_up; });
  std::swap(being_read_, unread_);
  const std::uint64_t missed = std::exchange(missed_, 0);
  lock.unlock();
  if (missed > 0) being_read_.append(fmt::format("# spillway: missed {}\n", counted(missed, "line")));
  return being_read_.view();
}

}  // namespace spillway
