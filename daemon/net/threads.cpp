#include "net/threads.hpp"

#include <pthread.h>

namespace spillway {

Threads::Threads() : sender_thread_([this] { sender.run(); }) {
  ::pthread_setname_np(sender_thread_.native_handle(), "sender");
}

void Threads::stop() {
  if (!sender_thread_.joinable()) return;
  sender.stop();
  sender_thread_.join();
  for (WorkerPool* pool : {&appends, &reads, &syncs}) pool->stop();
}

}  // namespace spillway
