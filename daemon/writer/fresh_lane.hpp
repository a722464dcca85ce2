#pragma once

#include <algorithm>

#include "base/time.hpp"
#include "queue/line_set.hpp"

namespace spillway {

// Decides whether new lines should overtake a backlog, and which. It has no clock, lock or I/O.
class FreshLane {
 public:
  // How fast the backlog is moving.
  void measured(double lines_per_second) { rate_ = lines_per_second; }

  // Lines that come from now on came after the server's last failure.
  void server_failed(LineNumber tail) {
    close();
    next_ = std::max(next_, tail);
  }
  void close() {
    rate_ = 0;
    is_open_ = false;
  }

  // Opens the lane if these lines would take long to send, and closes it when they are nearly gone.
  bool update(std::uint64_t lines_to_go) {
    const std::chrono::duration<double> bearable = is_open_ ? 2s : 10s;
    return is_open_ = rate_ > 0 && static_cast<double>(lines_to_go) > rate_ * bearable.count();
  }
  bool is_open() const { return is_open_; }

  // The newest of `unclaimed`: no more than can go in a moment, so that the lane does not fall behind itself.
  LineRange lines(LineRange unclaimed) const {
    const auto most = std::min(static_cast<std::uint64_t>(rate_ * 2) + 1, unclaimed.size());
    return {std::clamp(next_, unclaimed.end - most, unclaimed.end), unclaimed.end};
  }
  Instant last_loaded() const { return last_loaded_; }
  void loaded(LineNumber end, Instant now) {
    next_ = end;
    last_loaded_ = now;
  }

 private:
  double rate_ = 0;
  bool is_open_ = false;
  LineNumber next_ = 0;
  Instant last_loaded_ = Instant::min();
};

}  // namespace spillway
