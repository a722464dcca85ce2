#include "app/listener_totals.hpp"

namespace spillway {
namespace {

constexpr Millis delay_before_storing_totals = 1s;

}  // namespace

ListenerTotals::ListenerTotals(Threads& threads, Reporter& reporter, std::unique_ptr<Storage> storage)
    : threads_(threads),
      reporter_(reporter),
      file_(std::move(storage), WallClock::now()),
      store_timer_(threads.ingest, [this] { threads_.syncs.post([this] { store(); }); }) {
  await_skip();
}

Totals ListenerTotals::this_run() const {
  const SkipCounts all = reporter_.lines_skipped();
  Totals totals;
  for (const Reason reason : listener_reasons) totals.lines_skipped[reason] = all[reason];
  return totals;
}

void ListenerTotals::await_skip() {
  reporter_.after_next_skip([this] {
    threads_.ingest.post([this] { store_timer_.set(Clock::now() + delay_before_storing_totals); });
  });
}

void ListenerTotals::store() {
  await_skip();  // First, so that a skip during the write leads to another.
  try_to([&] { file_.store(this_run()); });
}

}  // namespace spillway
