#include "upstream/return_watch.hpp"

namespace spillway {
namespace {

constexpr Millis time_between_tries = 2s;

}  // namespace

ReturnWatch::ReturnWatch(Loop& loop) : loop_(loop), next_try_(loop, [this] { try_next_peer(); }) {}

void ReturnWatch::await(const ServerUrl& peer, const std::shared_ptr<Callback>& callback) {
  if (peers_.empty()) next_try_.set(Clock::now() + time_between_tries);
  if (!std::ranges::contains(peers_, peer)) peers_.push_back(peer);
  callbacks_.push_back(callback);
}

void ReturnWatch::try_next_peer() {
  std::erase_if(callbacks_, [](const auto& callback) { return callback.expired(); });
  if (callbacks_.empty()) return peers_.clear();
  std::make_shared<ClientSocket>(loop_)->connect(peers_.front(),
                                                 [weak = weak_from_this()](const std::string& failure) {
                                                   if (const auto self = weak.lock()) {
                                                     self->tried(failure.empty());
                                                   }
                                                 });
}

void ReturnWatch::tried(bool is_back) {
  if (!is_back) {
    std::ranges::rotate(peers_, std::next(peers_.begin()));
    return next_try_.set(Clock::now() + time_between_tries);
  }
  peers_.clear();
  for (const auto& weak : std::exchange(callbacks_, {})) {
    if (const auto callback = weak.lock()) (*callback)();
  }
}

}  // namespace spillway
