#pragma once

#include <functional>
#include <memory>

#include "config/config.hpp"
#include "upstream/answer.hpp"

namespace spillway {

// Clean lines on their way to a server.
struct Upload {
  std::shared_ptr<const DatabaseConfig> database;
  std::string_view lines;
  std::shared_ptr<const void> owner;  // Of the lines.
  // The lines are then let go of once they are sent. So they are not tried on another node, and a refusal
  // may not say rightly which of them.
  bool best_effort = false;

  // While a slow link is still taking the body: the share of it that goes in a second.
  std::function<void(double)> on_progress = [](double) {};
  std::function<void(Answer)> on_answer;
  // If the server took no connection: called when it takes one again, provided that the caller still holds
  // this.
  std::shared_ptr<std::function<void()>> on_return;
};

// The way to a server. For the sender loop, on which it calls back, though never from inside a call.
class Upstream {
 public:
  // Ends the request with an `unavailable` answer, unless it has ended.
  using Cancel = std::function<void()>;

  virtual ~Upstream() = default;
  virtual Cancel write(Upload upload) = 0;
};

}  // namespace spillway
