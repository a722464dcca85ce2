#pragma once

#include "config/config.hpp"
#include "spool/storage.hpp"

namespace spillway {

// How large a spool may grow: to its max_bytes, but not into the last part of the disk, which is kept for the
// databases that keep up and for dead letters. Each spool may have a little even there.
inline std::uint64_t spool_capacity(const SpoolConfig& spool, Storage::Space disk,
                                    std::uint64_t bytes_on_disk) {
  const std::uint64_t reserve = std::min<std::uint64_t>(disk.capacity / 4, 256_MiB);
  const std::uint64_t reachable = bytes_on_disk + disk.available;
  return std::min(spool.max_bytes, std::max(reachable - std::min(reachable, reserve), reserve / 16));
}

}  // namespace spillway
