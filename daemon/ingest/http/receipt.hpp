#pragma once

#include "ingest/http/reply.hpp"
#include "net/loop.hpp"
#include "queue/syncer.hpp"
#include "queue/waiters.hpp"

namespace spillway {

// The answer to a write, which may have to wait for disks and servers. The worst news wins.
class Receipt : public std::enable_shared_from_this<Receipt> {
 public:
  Receipt(Loop& loop, Reply reply) : loop_(loop), reply_(std::move(reply)) {}

  // Each makes the answer wait until the callback has been called, on any thread.
  Syncer::Callback expect_sync();
  Waiters::Callback expect_fate();

  bool is_ready() const { return syncs_ + fates_ == 0; }
  void when_ready(std::function<void()> callback) { on_ready_ = std::move(callback); }
  // The lines stay queued, and the answer says so.
  void stop_waiting_for_fates();

  const Reply& reply() const { return reply_; }

 private:
  std::function<void(Reply)> expect(int Receipt::* count);
  void add(Reply news);

  Loop& loop_;
  Reply reply_;
  int syncs_ = 0;
  int fates_ = 0;
  std::function<void()> on_ready_;
};

}  // namespace spillway
