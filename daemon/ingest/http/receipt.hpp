#pragma once

#include "ingest/http/reply.hpp"
#include "net/loop.hpp"
#include "queue/waiters.hpp"

namespace spillway {

// The answer to a write, which may have to wait for disks and servers. The worst news wins.
class Receipt : public std::enable_shared_from_this<Receipt> {
 public:
  // `on_ready` is called once, on the loop.
  Receipt(Loop& loop, std::function<void(const Reply&)> on_ready)
      : loop_(loop), on_ready_(std::move(on_ready)) {}

  // Makes the answer wait until the callback has been called, on any thread.
  Waiters::Callback expect_fate();
  // The lines stay queued, and the answer says so.
  void stop_waiting_for_fates();

  // No answer is given before one of these. After the second, no fate will come.
  void spooled(Reply reply);
  void refused(Reply reply);
  bool is_refusal() const { return is_refusal_; }

  // Nobody is left to hear the answer.
  void cancel() { on_ready_ = nullptr; }

 private:
  void add(Reply news);

  Loop& loop_;
  std::function<void(const Reply&)> on_ready_;
  Reply reply_;
  bool awaits_spool_ = true;
  bool is_refusal_ = false;
  int fates_ = 0;
};

}  // namespace spillway
