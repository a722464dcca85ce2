#include "upstream/socket_pool.hpp"

namespace spillway {
namespace {

constexpr Millis idle_sweep_interval = 2s;

}  // namespace

SocketPool::SocketPool(Loop& loop, std::size_t slots)
    : loop_(loop), free_slots_(slots), sweep_(loop, [this] { close_idle_sockets(); }) {}

void SocketPool::await_slot(std::function<void(std::unique_ptr<Slot>)> callback) {
  waiting_.push_back(std::move(callback));
  grant_slots();
}

void SocketPool::free_slot() {
  ++free_slots_;
  grant_slots();
}

void SocketPool::grant_slots() {
  for (; free_slots_ > 0 && !waiting_.empty(); waiting_.pop_front()) {
    --free_slots_;
    loop_.post([self = shared_from_this(), callback = std::move(waiting_.front())] {
      callback(std::make_unique<Slot>(self));
    });
  }
}

SocketPool::Entry SocketPool::take_idle(std::size_t node) {
  while (!idle_.empty()) {
    Entry entry = std::move(idle_.back());
    idle_.pop_back();
    fewest_idle_ = std::min(fewest_idle_, idle_.size());
    if (entry.node == node && Clock::now() < entry.expires && entry.socket->is_quiet()) return entry;
  }
  return {};
}

void SocketPool::put_back(Entry entry) {
  idle_.push_back(std::move(entry));
  if (!sweep_.is_set() || idle_.size() == 2) sweep_.set(Clock::now() + idle_sweep_interval);
}

// The last socket stays until it expires, since a trickle of lines may need it again.
void SocketPool::close_idle_sockets() {
  const Instant now = Clock::now();
  if (idle_.empty()) return;
  idle_.erase(idle_.begin(),
              idle_.begin() + static_cast<std::ptrdiff_t>(std::min(fewest_idle_, idle_.size() - 1)));
  std::erase_if(idle_, [now](const Entry& entry) { return entry.expires <= now; });
  fewest_idle_ = idle_.size();
  if (!idle_.empty()) sweep_.set(idle_.size() == 1 ? idle_.front().expires : now + idle_sweep_interval);
}

}  // namespace spillway
