#pragma once

#include <functional>
#include <list>

#include "ledger/reason.hpp"
#include "spool/format.hpp"

namespace spillway {

// The final outcome of some lines: delivered, unless a reason is given.
struct Fate {
  std::optional<Reason> reason;
  int status = 0;
  std::string message;
};

// Those who wait to hear what became of their own lines.
class Waiters {
 public:
  using Callback = std::function<void(const Fate&)>;

  void await(LineNumber first, LineNumber end, Callback callback) {
    waiters_.push_back({first, end, {}, std::move(callback)});
  }

  // The first loss among a waiter's lines is the one it hears of.
  void lost(LineNumber first, LineNumber end, const Fate& fate) {
    for (Waiter& waiter : waiters_) {
      if (waiter.first >= end) return;
      if (first < waiter.end && !waiter.fate.reason) waiter.fate = fate;
    }
  }

  void settled_before(LineNumber line) {
    for (; !waiters_.empty() && waiters_.front().end <= line; waiters_.pop_front()) {
      waiters_.front().callback(waiters_.front().fate);
    }
  }

  // Callers give up in time, but their entries would pile up through a long outage.
  void forget_all_but(std::size_t newest) {
    while (waiters_.size() > newest) waiters_.pop_front();
  }

 private:
  struct Waiter {
    LineNumber first;
    LineNumber end;
    Fate fate;
    Callback callback;
  };

  std::list<Waiter> waiters_;  // In the order of their lines.
};

}  // namespace spillway
