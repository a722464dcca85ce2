#include "ingest/stream_listener.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "ingest/time_slice.hpp"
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
        reader_(listener.checker(), listener.sink_, LineReader::Source::stream),
        next_turn_(listener.context().loop, [this] { take_turn(); }) {}

  void wind_down(Instant now, bool overdue) override {
    if (!owed_bytes_) owed_bytes_ = unparsed_.size() + stream().unread_bytes();
    if (!overdue && (!unparsed_.empty() || !is_quiet(now))) return;
    read_with([&] {
      reader_.feed(std::exchange(unparsed_, {}));
      reader_.cut_off();
    });
    listener_.abandoned_bytes_ += stream().unread_bytes();
    end();
    if (!listener_.has_connections()) listener_.report_abandoned_bytes();
  }

 private:
  void on_readable() override { take_turn(); }
  void on_room() override { take_turn(); }

  bool must_wait() const override {
    const bool may_overshoot = listener_.is_stopping() || !unparsed_.empty();
    return owed_bytes_.value_or(0) == 0 && listener_.sink_.must_wait(used_databases_, may_overshoot);
  }

  void take_turn() {
    if (must_wait()) {
      stop_timing_string();
      return wait_for_room();
    }
    const std::string left_over = std::exchange(unparsed_, {});
    const ByteStream::Received received = left_over.empty() ? receive(std::max(listener_.sink_.room(), 4_KiB))
                                                            : ByteStream::Received{left_over};
    read_with([&] {
      feed_for_one_turn(received.bytes);
      if (received.ended) reader_.finish();
      if (received.failed) reader_.cut_off();
    });
    if (received.ended || received.failed || reader_.saw_http_request()) return end();

    IngestContext& context = listener_.context();
    if (received.bytes.size() < small_read_bytes) {
      context.loop.note_small_read();
    } else {
      context.loop.note_waiting_sender();
    }
    context.budget.enforce();
    if (!unparsed_.empty()) return next_turn_.set_soon();
    stream().await_readable();
  }

  void feed_for_one_turn(std::string_view bytes) {
    const TimeSlice turn;
    do {
      const std::string_view piece = bytes.substr(0, TimeSlice::piece_bytes);
      reader_.feed(piece);
      bytes.remove_prefix(piece.size());
      if (owed_bytes_) *owed_bytes_ -= std::min(*owed_bytes_, piece.size());
    } while (!bytes.empty() && !turn.is_over());
    unparsed_ = bytes;
  }

  void end() {
    stop_timing_string();
    next_turn_.cancel();
    close();
  }

  void on_eviction() override {
    read_with([&] {
      if (unparsed_.empty()) return reader_.give_up_line();
      reader_.feed(std::exchange(unparsed_, {}));
    });
  }

  template <class Step>
  void read_with(Step step) {
    listener_.sink_.begin_block();
    listener_.sink_.set_sender(peer());
    step();
    listener_.sink_.end_block(used_databases_);
    claim_memory(reader_.memory() + unparsed_.size());
    time_open_string();
  }

  // The closing quote may be among what is not being read.
  void stop_timing_string() {
    timed_line_ = 0;
    string_timer_.reset();
  }

  void time_open_string() {
    const std::uint64_t line = reader_.open_string_line();
    if (line == std::exchange(timed_line_, line)) return;
    if (line == 0) return string_timer_->cancel();
    if (!string_timer_) {
      string_timer_.emplace(listener_.context().loop,
                            [this] { read_with([&] { reader_.give_up_string(); }); });
    }
    string_timer_->set(Clock::now() + open_string_time);
  }

  StreamListener& listener_;
  LineReader reader_;
  SocketSink::UsedDatabases used_databases_;
  std::string unparsed_;  // Read, when its turn ran out.
  Timer next_turn_;
  // What had come when the stop began is read, however full the queue.
  std::optional<std::size_t> owed_bytes_;
  std::uint64_t timed_line_ = 0;
  std::optional<Timer> string_timer_;
};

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
