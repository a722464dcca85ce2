#include "queue/spool_usage.hpp"

#include <algorithm>

#include "base/units.hpp"

namespace spillway {

void SpoolUsage::set_max_bytes(std::uint64_t bytes) {
  max_bytes_ = bytes;
  update_capacity();
}

void SpoolUsage::measured(std::uint64_t log_bytes, Storage::Space disk) {
  log_bytes_ = log_bytes;
  disk_ = disk;
  update_capacity();
}

void SpoolUsage::update_capacity() {
  const std::uint64_t reserve = std::min<std::uint64_t>(disk_.capacity / 4, 256_MiB);
  const std::uint64_t reachable = log_bytes_ + disk_.available;
  capacity_ = std::min(max_bytes_, std::max(reachable - std::min(reachable, reserve), reserve / 16));
}

std::uint64_t SpoolUsage::pending_bytes(const Account& account, const HeadMarks& marks) const {
  if (account.pending() == 0) return 0;
  return log_bytes_ - std::min(log_bytes_, marks.of(account.head()).bytes_before);
}

// max_bytes limits the files, with any delivered lines that are still in them. The capacity limits only the
// pending lines.
std::int64_t SpoolUsage::room(const Account& account, const HeadMarks& marks) const {
  const std::uint64_t file_bytes = account.pending() > 0 ? log_bytes_ : 0;
  return std::min(static_cast<std::int64_t>(max_bytes_ - file_bytes),
                  static_cast<std::int64_t>(capacity_ - pending_bytes(account, marks)));
}

}  // namespace spillway
