#include "upstream/watchdog.hpp"

#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>

namespace spillway {
namespace {

constexpr Millis look_every = 25ms;

std::uint64_t bytes_received(const Descriptor& socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  ::getsockopt(socket.get(), IPPROTO_TCP, TCP_INFO, &info, &size);
  return info.tcpi_bytes_received;
}

}  // namespace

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
  cut_ = Cut::none;
  bytes_at_first_look_.reset();
  deadline_ = deadline;
  // While requests follow each other closely, it is about to look anyway.
  if (std::min(deadline_, Clock::now() + look_every) < wakes_at_) changed_.notify_one();
}

Watchdog::Cut Watchdog::stop() {
  const std::scoped_lock lock(mutex_);
  running_ = false;
  return cut_;
}

void Watchdog::set_last_moment(Instant moment) {
  const std::scoped_lock lock(mutex_);
  last_moment_ = moment;
  changed_.notify_one();
}

void Watchdog::watch() {
  std::unique_lock lock(mutex_);
  while (!closing_) {
    const Instant now = Clock::now();
    if (running_ && cut_ == Cut::none) cut_ = inspect(now);
    if (!running_) {
      wakes_at_ = Instant::max();
    } else if (cut_ == Cut::none) {
      wakes_at_ = std::min({deadline_, last_moment_, now + look_every});
    } else {
      ::shutdown(socket_.get(), SHUT_RDWR);
      wakes_at_ = now + 10ms;  // The client may go on to the server's next address.
    }
    changed_.wait_until(lock, wakes_at_);
  }
}

Watchdog::Cut Watchdog::inspect(Instant now) {
  if (now >= std::min(deadline_, last_moment_)) return Cut::out_of_time;
  const std::uint64_t bytes = bytes_received(socket_);
  if (!bytes_at_first_look_) bytes_at_first_look_ = bytes;
  return bytes > *bytes_at_first_look_ + max_answer_bytes_ ? Cut::answer_too_large : Cut::none;
}

}  // namespace spillway
