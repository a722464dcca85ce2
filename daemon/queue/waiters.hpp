#pragma once

#include <functional>
#include <list>
#include <optional>

#include "ledger/reason.hpp"
#include "queue/line_set.hpp"

namespace spillway {

// What became of some lines.
struct Fate {
  enum class Stage {
    settled,  // They are delivered, unless a reason is given.
    failed,   // An attempt failed, and they still wait.
    blocked,  // An attempt at older lines failed, so not all of these have been tried.
  };

  std::optional<Reason> reason;
  int status = 0;
  std::string message;
  Stage stage = Stage::settled;
};

// Those who wait to hear what became of a range of lines. It has no clock, lock or I/O.
class Waiters {
 public:
  using Callback = std::function<void(const Fate&)>;
  enum class Until {
    settled,        // As a sync write does.
    first_failure,  // As a flush does.
  };

  // Ranges must come in the order of their ends. A loss among them that is known already goes in `fate`.
  void add(LineRange lines, Until until, Callback callback, Fate fate = {});
  bool empty() const { return waiters_.empty(); }

  // The first loss among a waiter's lines is the one that it hears of.
  void lost(const LineSet& lines, const Fate& fate);
  void settled_before(LineNumber line);
  void attempt_failed(LineNumber batch_end, const std::string& message);

 private:
  struct Waiter {
    LineRange lines;
    Until until;
    Callback callback;
    Fate fate;
  };

  std::list<Waiter> waiters_;
};

}  // namespace spillway
