#pragma once

#include "net/loop.hpp"

namespace spillway {

// Tells systemd how the daemon is doing. Elsewhere it does nothing.
class Supervisor {
 public:
  // The watchdog is fed from the loop, so it barks when sockets are no longer read.
  explicit Supervisor(Loop& loop);

  void ready();
  void reloading();
  void stopping();

 private:
  void feed_watchdog();

  Timer watchdog_;
};

}  // namespace spillway
