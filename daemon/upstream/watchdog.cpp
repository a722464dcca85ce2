#include "upstream/watchdog.hpp"

#include <fcntl.h>
#include <sys/socket.h>

namespace spillway {

Watchdog::~Watchdog() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Watchdog::guard(int socket) {
  const std::scoped_lock lock(mutex_);
  socket_ = Descriptor(::fcntl(socket, F_DUPFD_CLOEXEC, 0));
}

void Watchdog::release_socket() {
  const std::scoped_lock lock(mutex_);
  socket_ = {};
}

void Watchdog::start(Instant deadline) {
  const std::scoped_lock lock(mutex_);
  if (!thread_.joinable()) thread_ = std::thread(&Watchdog::watch, this);
  running_ = true;
  fired_ = false;
  deadline_ = deadline;
  // Usually it still sleeps until an earlier request's deadline, and need not be woken.
  if (std::min(deadline_, last_moment_) < wakes_at_) changed_.notify_one();
}

bool Watchdog::stop() {
  const std::scoped_lock lock(mutex_);
  running_ = false;
  return fired_;
}

void Watchdog::set_last_moment(Instant moment) {
  const std::scoped_lock lock(mutex_);
  last_moment_ = moment;
  changed_.notify_one();
}

void Watchdog::watch() {
  std::unique_lock lock(mutex_);
  while (!closing_) {
    wakes_at_ = running_ ? std::min(deadline_, last_moment_) : Instant::max();
    if (const Instant now = Clock::now(); wakes_at_ <= now) {
      fired_ = true;
      ::shutdown(socket_.get(), SHUT_RDWR);
      wakes_at_ = now + 10ms;  // The client may go on to the server's next address.
    }
    changed_.wait_until(lock, wakes_at_);
  }
}

}  // namespace spillway
