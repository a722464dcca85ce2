#include "upstream/exchange.hpp"

namespace spillway {
namespace {

Millis check_interval(Millis timeout) {
  return std::clamp<Millis>(timeout / 8, 1ms, 1s);
}

}  // namespace

Exchange::Exchange(Loop& loop, std::shared_ptr<ClientSocket> socket, std::shared_ptr<RateLimit> rate_limit,
                   Request request, Callback callback)
    : socket_(std::move(socket)),
      rate_limit_(std::move(rate_limit)),
      request_(std::move(request)),
      callback_(std::move(callback)),
      size_(request_.head.size() + request_.body.size()),
      turn_(loop, [this] { write(turn_bytes_); }),
      check_(loop, [this] { check_progress(); }),
      parser_(request_.max_response_bytes) {}

void Exchange::start() {
  latest_ = {0, Clock::now()};
  check_.set(latest_.time + check_interval(request_.timeout));
  write_next();
  read_next();
}

void Exchange::write_next() {
  if (turn_bytes_ > 0) return write(turn_bytes_);
  const Instant now = Clock::now();
  const auto [bytes, time] = rate_limit_->next_turn(size_ - written_, now);
  turn_bytes_ = bytes;
  if (time > now) return turn_.set(time);
  write(bytes);
}

void Exchange::write(std::size_t bytes) {
  const std::string_view whole_head = request_.head;
  const std::size_t of_head = std::min(written_, whole_head.size());
  const std::string_view head = whole_head.substr(of_head, bytes);
  const std::string_view body = request_.body.substr(written_ - of_head, bytes - head.size());
  socket_->write_some(head, body,
                      [this, self = shared_from_this()](ClientSocket::Error error, std::size_t count) {
                        written_ += count;
                        turn_bytes_ -= count;
                        // After an error, the reading side still gets any answer that was given early.
                        if (!error && callback_ && written_ < size_) return write_next();
                        request_.body_owner.reset();
                      });
}

void Exchange::read_next() {
  socket_->read_some(
      incoming_, [this, self = shared_from_this()](ClientSocket::Error error, std::size_t count) {
        if (!callback_) return;
        const bool has_ended =
            error == boost::asio::error::eof || error == boost::asio::ssl::error::stream_truncated;
        if (error && !has_ended) return finish(std::unexpected(Failure::closed));
        switch (has_ended ? parser_.finish() : parser_.feed({incoming_.data(), count})) {
          case ResponseParser::Result::needs_more:
            if (has_ended) return finish(std::unexpected(Failure::closed));
            return read_next();
          case ResponseParser::Result::complete:
            return finish(parser_.take_response());
          case ResponseParser::Result::malformed:
            return finish(std::unexpected(Failure::malformed));
        }
      });
}

void Exchange::check_progress() {
  const Progress now{static_cast<std::int64_t>(written_ - socket_->bytes_in_transit()), Clock::now()};
  const bool has_moved = now.bytes > latest_.bytes;
  if (has_moved || turn_.is_set()) latest_ = now;
  if (now.time - latest_.time >= request_.timeout) return finish(std::unexpected(Failure::timed_out));
  check_.set(std::min(now.time + check_interval(request_.timeout), latest_.time + request_.timeout));

  // What went before the first check only filled buffers, and says nothing about the link.
  if (!first_check_) first_check_ = now;
  const std::chrono::duration<double> elapsed = now.time - first_check_->time;
  if (has_moved && elapsed >= 1s) {
    request_.on_progress(static_cast<double>(now.bytes - first_check_->bytes) / static_cast<double>(size_) /
                         elapsed.count());
  }
}

void Exchange::finish(Result result) {
  turn_.cancel();
  check_.cancel();
  const bool reusable = written_ == size_ && parser_.connection_is_reusable();
  std::exchange(callback_, nullptr)(std::move(result), reusable);
}

}  // namespace spillway
