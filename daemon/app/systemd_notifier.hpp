#pragma once

#include "net/loop.hpp"

namespace spillway {

// Tells systemd how the daemon is doing. Elsewhere it does nothing.
class SystemdNotifier {
 public:
  // Each message to systemd's watchdog passes through both loops, so it stops when either of them does.
  SystemdNotifier(Loop& loop, Executor& other_loop);

  void ready();
  void reloading();
  void stopping();

 private:
  void feed_watchdog();

  Executor& other_loop_;
  Timer watchdog_;
};

}  // namespace spillway
