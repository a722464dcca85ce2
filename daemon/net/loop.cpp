#include "net/loop.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>

namespace spillway {
namespace {

namespace asio = boost::asio;
using LoopExecutor = asio::io_context::executor_type;
using boost::system::error_code;

// Short enough for the smallest socket buffers: Linux's default holds about 270 small datagrams.
constexpr auto gathering_time = 250us;
constexpr int few_reads = 64;

}  // namespace

struct Loop::State {
  void await_signal() {
    signals.async_wait([this](error_code error, int signal) {
      if (error) return;
      await_signal();
      on_signal(signal);
    });
  }

  // A timer would not do: each packet would still wake the loop.
  void end_turn() {
    const bool is_busy = sender_waits || small_reads > few_reads;
    sender_waits = false;
    small_reads = 0;
    if (!is_busy) std::this_thread::sleep_for(gathering_time);
  }

  asio::io_context context{1};
  asio::signal_set signals{context};
  std::function<void(int)> on_signal;
  int small_reads = 0;
  bool sender_waits = false;
};

Loop::Loop() : state_(std::make_unique<State>()) {}
Loop::~Loop() = default;

void Loop::run() {
  const auto keep_running = asio::make_work_guard(state_->context);
  state_->context.run();
}

void Loop::run_one() {
  state_->context.restart();
  const auto keep_running = asio::make_work_guard(state_->context);
  state_->context.run_one();
}

void Loop::stop() {
  state_->context.stop();
}
void Loop::post(std::function<void()> task) {
  asio::post(state_->context, std::move(task));
}
void Loop::post_at(Instant time, std::function<void()> task) {
  const auto timer = std::make_shared<asio::steady_timer>(state_->context, time);
  timer->async_wait([timer, task = std::move(task)](error_code /*error*/) { task(); });
}
asio::io_context& Loop::context() {
  return state_->context;
}
void Loop::note_small_read() {
  if (state_->small_reads++ == 0) asio::post(state_->context, [this] { state_->end_turn(); });
}
void Loop::note_waiting_sender() {
  state_->sender_waits = true;
}

void Loop::on_signals(std::initializer_list<int> signals, std::function<void(int)> handler) {
  for (const int signal : signals) state_->signals.add(signal);
  state_->on_signal = std::move(handler);
  state_->await_signal();
}

struct Timer::State {
  // A wait that has already completed cannot be cancelled, so each carries the setting that it belongs to.
  static auto ring(const std::shared_ptr<State>& state) {
    state->is_set = true;
    return [state, setting = ++state->setting](error_code = {}) {
      if (setting != state->setting) return;
      state->is_set = false;
      state->on_time();
    };
  }

  asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, LoopExecutor> timer;
  std::function<void()> on_time;
  std::uint64_t setting = 0;
  bool is_set = false;
};

Timer::Timer(Loop& loop, std::function<void()> on_time)
    : state_(std::make_shared<State>(decltype(State::timer)(loop.state_->context), std::move(on_time))) {}

Timer::~Timer() {  // NOLINT(bugprone-exception-escape): cancelling a timer cannot fail.
  cancel();
}

void Timer::set(Instant time) {
  state_->timer.expires_at(time);
  state_->timer.async_wait(State::ring(state_));
}

void Timer::set_soon() {
  asio::post(state_->timer.get_executor(), State::ring(state_));
}

void Timer::cancel() {
  ++state_->setting;
  if (std::exchange(state_->is_set, false)) state_->timer.cancel();
}

bool Timer::is_set() const {
  return state_->is_set;
}

struct Watch::State {
  using Stream = asio::posix::basic_stream_descriptor<LoopExecutor>;

  static void await(const std::shared_ptr<State>& state, Stream::wait_type event) {
    state->stream.async_wait(event, [state](error_code) {
      if (state->stream.is_open()) state->on_ready();
    });
  }

  Stream stream;
  std::function<void()> on_ready;
};

Watch::Watch(Loop& loop, Descriptor descriptor, std::function<void()> on_ready)
    : state_(std::make_shared<State>(State::Stream(loop.state_->context, descriptor.get()),
                                     std::move(on_ready))) {
  descriptor.release();
}

Watch::~Watch() {
  close();
}

int Watch::descriptor() const {
  return state_->stream.native_handle();
}
void Watch::await_readable() {
  State::await(state_, State::Stream::wait_read);
}
void Watch::await_writable() {
  State::await(state_, State::Stream::wait_write);
}

// Asio's own close() leaves it to the kernel to stop watching, which it does not do while a duplicate is
// open, as one is for every socket that systemd passed in.
void Watch::close() {
  if (state_->stream.is_open()) Descriptor(state_->stream.release());
}

}  // namespace spillway
