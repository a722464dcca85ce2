#pragma once

#include <future>
#include <span>

#include "database/replay.hpp"

namespace spillway {

struct AdminReply {
  int status = 200;
  std::string json;

  static AdminReply error(int status, std::string_view message);
};

// Ends a call with an error.
struct RefusedCall : std::runtime_error {
  RefusedCall(int http_status, const std::string& message) : runtime_error(message), status(http_status) {}

  int status;
};

// Gives `begin` a callback, which any thread may call with the result.
template <class Result>
std::future<Result> future_of(const auto& begin) {
  const auto promise = std::make_shared<std::promise<Result>>();
  std::future<Result> future = promise->get_future();
  begin([promise](const Result& result) { promise->set_value(result); });
  return future;
}

// Both block until the outcome is known; a flush, until the stop at most.
AdminReply flush_databases(std::span<const std::shared_ptr<Database>> databases,
                           const std::atomic<bool>& stop);
AdminReply replay_dead_letters(std::span<const std::shared_ptr<Database>> replicas,
                               const ReplayOptions& options);

}  // namespace spillway
