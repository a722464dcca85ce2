#include "ingest/http/receipt.hpp"

#include <fmt/core.h>

namespace spillway {
namespace {

Reply reply_to(const Fate& fate) {
  if (!fate.reason) return {};
  if (fate.reason == Reason::rejected && fate.status < 500) {
    return Reply::error(std::max(fate.status, 400), fate.message);
  }
  return Reply::error(502, fmt::format("not delivered ({}): {}", reason_names[*fate.reason], fate.message));
}

int severity(const Reply& reply) {
  return reply.status == 204 ? 0 : reply.status;
}

}  // namespace

Waiters::Callback Receipt::expect_fate() {
  ++fates_;
  return [&loop = loop_, receipt = weak_from_this()](const Fate& fate) {
    loop.post([receipt, news = reply_to(fate)] {
      const std::shared_ptr<Receipt> self = receipt.lock();
      if (!self || self->fates_ == 0) return;
      --self->fates_;
      self->add(news);
    });
  };
}

void Receipt::stop_waiting_for_fates() {
  if (std::exchange(fates_, 0) > 0) {
    add(Reply::error(202, "the lines are still queued; do not send them again"));
  }
}

void Receipt::spooled(Reply reply) {
  awaits_spool_ = false;
  add(std::move(reply));
}

void Receipt::refused(Reply reply) {
  fates_ = 0;
  is_refusal_ = true;
  spooled(std::move(reply));
}

void Receipt::add(Reply news) {
  if (severity(news) > severity(reply_)) reply_ = std::move(news);
  if (!awaits_spool_ && fates_ == 0 && on_ready_) std::exchange(on_ready_, nullptr)(reply_);
}

}  // namespace spillway
