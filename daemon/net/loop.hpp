#pragma once

#include <functional>
#include <memory>

#include "base/posix.hpp"
#include "base/time.hpp"
#include "net/executor.hpp"

namespace boost::asio {
class io_context;
}

// Asio, behind three small classes. A Timer or a Watch never calls back once it is destroyed, so their owners
// need no shared ownership.
namespace spillway {

// One thread's sockets and timers.
class Loop final : public Executor {
 public:
  Loop();
  ~Loop() override;

  void run();
  // Waits for one task, timer or socket, and handles it.
  void run_one();
  void stop();
  void post(std::function<void()> task) override;
  // Any thread may call this too. It cannot be cancelled, as a Timer can.
  void post_at(Instant time, std::function<void()> task);
  // For code that uses Asio's own streams.
  boost::asio::io_context& context();
  void on_signals(std::initializer_list<int> signals, std::function<void(int)> handler);

  // Waking for each small write costs more than its line does. After a turn with only a few small reads, and
  // with no sender that waits for an answer or for room, the loop lets input gather for a moment.
  void note_small_read();
  void note_waiting_sender();

 private:
  friend class Timer;
  friend class Watch;
  struct State;
  std::unique_ptr<State> state_;
};

class Timer {
 public:
  Timer(Loop& loop, std::function<void()> on_time);
  ~Timer();

  // Replaces the time that was set before.
  void set(Instant time);
  // Once the work that is ready now has been done.
  void set_soon();
  void cancel();
  bool is_set() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Owns a non-blocking descriptor. Each await leads to one call.
class Watch {
 public:
  Watch(Loop& loop, Descriptor descriptor, std::function<void()> on_ready);
  ~Watch();

  int descriptor() const;
  bool is_open() const { return descriptor() >= 0; }
  void await_readable();
  void await_writable();
  void close();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace spillway
