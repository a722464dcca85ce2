#include "ingest/stream_listener.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "protocol/line_reader.hpp"

namespace spillway {
namespace {

// A lost quote must not hold back the lines after it for as long as the connection lives.
constexpr Millis open_string_time = 1s;
constexpr std::size_t small_read_bytes = 16_KiB;

}  // namespace

class StreamListener::Stream final : public Connection {
 public:
  Stream(StreamListener& listener, Descriptor socket)
      : Connection(listener, std::move(socket)),
        listener_(listener),
        reader_(listener.checker(), listener.intake_, LineReader::Source::stream) {}

  void resume() {
    if (std::exchange(waiting_, false)) socket().await_readable();
  }

  void wind_down(Instant now, bool overdue) override {
    if (!owed_bytes_) owed_bytes_ = unread_bytes();
    if (!overdue && !is_quiet(now)) return;
    read_with([&] { reader_.cut_off(); });
    listener_.intake_.commit();
    listener_.abandoned_bytes_ += unread_bytes();
    close();
    if (!listener_.has_connections()) listener_.report_abandoned_bytes();
  }

 private:
  void on_ready() override {
    if (owed_bytes_.value_or(0) == 0 && listener_.intake_.must_wait(footprint_, listener_.is_stopping())) {
      waiting_ = listener_.senders_are_waiting_ = true;
      timed_line_ = 0;  // The closing quote may be among what is not being read.
      string_timer_.reset();
      return;
    }
    const Received received = receive(std::max(listener_.intake_.room(), 4_KiB));
    if (owed_bytes_) *owed_bytes_ -= std::min(*owed_bytes_, received.bytes.size());
    read_with([&] {
      reader_.feed(received.bytes);
      if (received.ended) reader_.finish();
      if (received.failed) reader_.cut_off();
    });
    if (received.ended || received.failed || reader_.saw_http_request()) {
      string_timer_.reset();
      return close();
    }

    Commons& commons = listener_.commons();
    if (received.bytes.size() < small_read_bytes) {
      commons.loop.found_little();
    } else {
      commons.loop.someone_waits();
    }
    commons.budget.enforce();
    socket().await_readable();
  }

  void on_eviction() override {
    read_with([&] { reader_.give_up_line(); });
  }

  template <class Step>
  void read_with(Step step) {
    listener_.intake_.begin(Intake::Input::stream);
    step();
    listener_.intake_.end(footprint_);
    claim_memory(reader_.memory());
    time_open_string();
  }

  void time_open_string() {
    const std::uint64_t line = reader_.open_string_line();
    if (line == std::exchange(timed_line_, line)) return;
    if (line == 0) return string_timer_->cancel();
    if (!string_timer_) {
      string_timer_.emplace(listener_.commons().loop,
                            [this] { read_with([&] { reader_.give_up_string(); }); });
    }
    string_timer_->set(Clock::now() + open_string_time);
  }

  StreamListener& listener_;
  LineReader reader_;
  Targets footprint_;
  bool waiting_ = false;
  // What had come when the stop began is read, however full the queue.
  std::optional<std::size_t> owed_bytes_;
  std::uint64_t timed_line_ = 0;
  std::optional<Timer> string_timer_;
};

void StreamListener::resume() {
  if (!std::exchange(senders_are_waiting_, false)) return;
  for_each_connection<Stream>([](Stream& stream) { stream.resume(); });
}

void StreamListener::report_abandoned_bytes() {
  if (abandoned_bytes_ == 0) return;
  spdlog::warn("{}: closed with {} unread; the lines in them are lost", name(),
               counted(std::exchange(abandoned_bytes_, 0), "byte"));
}

std::unique_ptr<Connection> StreamListener::serve(Descriptor socket) {
  return std::make_unique<Stream>(*this, std::move(socket));
}

// A reset, unlike a close, makes the sender's very next write fail.
void StreamListener::refuse(const Descriptor& socket) {
  set_socket_option(socket.get(), SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
}

}  // namespace spillway
