#pragma once

#include "ledger/reporter.hpp"
#include "net/loop.hpp"

namespace spillway {

// Has a reporter log each summary when it falls due. While none waits, no timer runs. It must be destroyed
// only once its loop has stopped.
class SummaryTimer {
 public:
  SummaryTimer(Loop& loop, Reporter& reporter) : reporter_(reporter), timer_(loop, [this] { log_due(); }) {
    reporter_.on_earlier_summary([this, &loop] { loop.post([this] { log_due(); }); });
  }
  SummaryTimer(const SummaryTimer&) = delete;
  ~SummaryTimer() { reporter_.on_earlier_summary(nullptr); }

 private:
  void log_due() {
    if (const std::optional<Instant> next = reporter_.log_summaries(Clock::now())) timer_.set(*next);
  }

  Reporter& reporter_;
  Timer timer_;
};

}  // namespace spillway
