#pragma once

#include <mutex>
#include <optional>

#include "ledger/totals.hpp"
#include "spool/storage.hpp"

namespace spillway {

// Carries totals from one run to the next. Any thread may call it.
class TotalsFile {
 public:
  static constexpr const char* file_name = "totals.json";

  // If the file is missing or damaged, the totals start now.
  TotalsFile(std::unique_ptr<Storage> storage, WallTime now);

  // Those of earlier runs plus these. Never waits for the disk.
  Totals lifetime(const Totals& this_run) const;

  // Writes the file, unless only a few more lines were delivered. The kernel is left to put it on the disk,
  // which is cheaper.
  void store(const Totals& this_run);
  // For the end of a run. Later calls of store() do nothing, and a failure is only logged.
  void close(const Totals& this_run);

 private:
  void write(const Totals& this_run);

  const std::unique_ptr<Storage> storage_;
  const Totals earlier_;

  std::mutex mutex_;              // Guards the next two, and is held during I/O.
  std::optional<Totals> stored_;  // Of this run.
  bool closed_ = false;
};

}  // namespace spillway
