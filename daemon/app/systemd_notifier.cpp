#include "app/systemd_notifier.hpp"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

namespace spillway {

using std::chrono::microseconds;

SystemdNotifier::SystemdNotifier(Loop& loop, Executor& other_loop)
    : other_loop_(other_loop), watchdog_(loop, [this] { feed_watchdog(); }) {}

void SystemdNotifier::ready() {
  ::sd_notify(0, "READY=1");
  feed_watchdog();
}

void SystemdNotifier::reloading() {
  const auto now = std::chrono::duration_cast<microseconds>(Clock::now().time_since_epoch());
  ::sd_notify(0, fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now.count()).c_str());
}

void SystemdNotifier::stopping() {
  ::sd_notify(0, "STOPPING=1");
}

void SystemdNotifier::feed_watchdog() {
  std::uint64_t limit = 0;
  if (::sd_watchdog_enabled(0, &limit) <= 0) return;
  other_loop_.post([] { ::sd_notify(0, "WATCHDOG=1"); });
  watchdog_.set(Clock::now() + microseconds(limit / 3));
}

}  // namespace spillway
