#pragma once

#include <vector>

#include "upstream/client_socket.hpp"

namespace spillway {

// Notices when a server that took no connections is back, so that its lines need not sit out a long retry
// delay. It only connects, which costs the server no request.
class ReturnWatch : public std::enable_shared_from_this<ReturnWatch> {
 public:
  using Callback = std::function<void()>;

  explicit ReturnWatch(Loop& loop);

  // Calls back once this peer, or another that was named meanwhile, takes a connection. The watch lasts only
  // as long as somebody else holds a callback.
  void await(const ServerUrl& peer, const std::shared_ptr<Callback>& callback);

 private:
  void try_next_peer();
  void tried(bool is_back);

  Loop& loop_;
  std::vector<ServerUrl> peers_;  // The next is first. Empty while nobody waits.
  std::vector<std::weak_ptr<Callback>> callbacks_;
  Timer next_try_;
};

}  // namespace spillway
