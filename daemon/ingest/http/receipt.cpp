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

Syncer::Callback Receipt::expect_sync() {
  return [report = expect(&Receipt::syncs_)](const std::string& error) {
    report(error.empty() ? Reply{}
                         : Reply::error(500, "the lines are queued, but not safe on disk: " + error));
  };
}

Waiters::Callback Receipt::expect_fate() {
  return [report = expect(&Receipt::fates_)](const Fate& fate) { report(reply_to(fate)); };
}

std::function<void(Reply)> Receipt::expect(int Receipt::* count) {
  ++(this->*count);
  return [&loop = loop_, receipt = weak_from_this(), count](Reply news) {
    loop.post([receipt, count, news = std::move(news)] {
      const std::shared_ptr<Receipt> self = receipt.lock();
      if (!self || (*self).*count == 0) return;
      --((*self).*count);
      self->add(news);
    });
  };
}

void Receipt::stop_waiting_for_fates() {
  if (std::exchange(fates_, 0) > 0) {
    add(Reply::error(202, "the lines are still queued; do not send them again"));
  }
}

void Receipt::add(Reply news) {
  const std::shared_ptr<Receipt> self = shared_from_this();  // The callback lets go of this object.
  if (severity(news) > severity(reply_)) reply_ = std::move(news);
  if (is_ready() && on_ready_) on_ready_();
}

}  // namespace spillway
