#pragma once

#include <future>

#include "admin/actions.hpp"

namespace spillway {

// Calls a method that calls back on all the databases at once, and waits for their results. Throws
// RefusedCall if the stop comes first.
template <class Result>
std::vector<Result> ask_each(std::span<const std::shared_ptr<Database>> databases, auto method,
                             const std::atomic<bool>& stop) {
  std::vector<std::future<Result>> futures;
  for (const auto& database : databases) {
    futures.push_back(future_of<Result>(std::bind_front(method, database.get())));
  }

  std::vector<Result> results;
  for (std::future<Result>& future : futures) {
    while (future.wait_for(50ms) != std::future_status::ready) {
      if (stop) throw RefusedCall(503, "the admin endpoint is closing");
    }
    results.push_back(future.get());
  }
  return results;
}

}  // namespace spillway
