#include "net/serial_tasks.hpp"

#include <memory>

namespace spillway {

void SerialTasks::add(std::function<Steps()> begin) {
  tasks_.push_back(std::move(begin));
  if (tasks_.size() == 1) loop_.post([this] { run_first(); });
}

void SerialTasks::run_first() {
  auto steps = std::make_shared<Steps>(tasks_.front()());
  if (!steps->work) return finish_first(*steps);
  workers_.post([this, steps = std::move(steps)]() mutable {
    steps->work();
    loop_.post([this, done = std::move(steps)] { finish_first(*done); });
  });
}

void SerialTasks::finish_first(const Steps& steps) {
  steps.finish();
  tasks_.pop_front();
  if (!tasks_.empty()) loop_.post([this] { run_first(); });
}

}  // namespace spillway
