#include "net/worker_pool.hpp"

#include <pthread.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <thread>
#include <vector>

namespace spillway {

struct WorkerPool::State {
  using Context = boost::asio::io_context;

  Context context;
  boost::asio::executor_work_guard<Context::executor_type> keep_running{context.get_executor()};
  std::vector<std::jthread> threads;
};

WorkerPool::WorkerPool(const char* name, unsigned threads) : state_(std::make_unique<State>()) {
  while (state_->threads.size() < threads) {
    std::jthread& thread = state_->threads.emplace_back([&context = state_->context] { context.run(); });
    ::pthread_setname_np(thread.native_handle(), name);
  }
}

WorkerPool::~WorkerPool() {
  stop();
}

void WorkerPool::post(std::function<void()> task) {
  boost::asio::post(state_->context, std::move(task));
}

void WorkerPool::stop() {
  state_->context.stop();
  state_->threads.clear();
}

}  // namespace spillway
