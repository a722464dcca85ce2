#pragma once

#include "ledger/reporter.hpp"
#include "net/threads.hpp"
#include "spool/totals_file.hpp"

namespace spillway {

// The lifetime totals of all listeners together, those that a reload has removed included. They are stored a
// while after a skip, so an idle daemon writes nothing. It must be destroyed only once the threads have
// stopped.
class ListenerTotals {
 public:
  ListenerTotals(Threads& threads, Reporter& reporter, std::unique_ptr<Storage> storage);
  ListenerTotals(const ListenerTotals&) = delete;
  ~ListenerTotals() { reporter_.after_next_skip(nullptr); }

  // Any thread may call it.
  SkipCounts lines_skipped() const { return file_.lifetime(this_run()).lines_skipped; }
  // For a stop. It waits for the disk.
  void close() { file_.close(this_run()); }

 private:
  Totals this_run() const;
  void await_skip();
  void store();

  Threads& threads_;
  Reporter& reporter_;
  TotalsFile file_;
  Timer store_timer_;
};

}  // namespace spillway
