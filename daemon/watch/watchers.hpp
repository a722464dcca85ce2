#pragma once

#include <future>
#include <memory>
#include <vector>

#include "net/executor.hpp"
#include "net/peer.hpp"
#include "protocol/line.hpp"

namespace spillway {

// Looks at good lines as they pass. It runs on the ingest loop, so it must never wait.
class Watcher {
 public:
  virtual ~Watcher() = default;
  virtual void observe(const Line& line, const Peer& sender) = 0;
};

// Those who watch just now. While there are none, lines take a quicker path.
class Watchers {
 public:
  explicit Watchers(Executor& ingest_loop) : loop_(ingest_loop) {}

  // Any thread may call these. The future is ready once the watcher has seen its last line.
  void add(std::shared_ptr<Watcher> watcher);
  std::future<void> remove(std::shared_ptr<Watcher> watcher);

  // For the ingest loop.
  bool empty() const { return watchers_.empty(); }
  void observe(const Line& line, const Peer& sender) const {
    for (const auto& watcher : watchers_) watcher->observe(line, sender);
  }

 private:
  Executor& loop_;
  std::vector<std::shared_ptr<Watcher>> watchers_;
};

}  // namespace spillway
