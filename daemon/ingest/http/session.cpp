#include "ingest/http/session.hpp"

#include "ingest/http/write.hpp"

namespace spillway {
namespace {

constexpr Millis idle_time = 2min;
constexpr Millis stall_time = 10s;
constexpr Millis patience_when_crowded = 500ms;
constexpr std::size_t max_spare_bytes = 4_MiB;

}  // namespace

Session::Session(Acceptor& listener, Descriptor socket, ByteBuffer& spare_body)
    : Connection(listener, std::move(socket)),
      listener_(listener),
      spare_body_(spare_body),
      sync_timeout_(listener.commons().loop, [this] { stop_waiting(); }) {}

void Session::on_ready() {
  awaits_socket_ = false;
  listener_.commons().loop.someone_waits();
  if (state_ == State::writing) {
    write();
  } else if (state_ != State::waiting) {
    read();
  }
  carry_on();
  listener_.commons().budget.enforce();
}

void Session::read() {
  const Received received = receive(SIZE_MAX);
  if (received.ended || received.failed) return close();
  if (state_ == State::closing) return;
  if (unparsed_.empty()) return consume(received.bytes);
  consume(std::exchange(unparsed_, {}).append(received.bytes));
}

void Session::consume(std::string_view bytes) {
  for (bool more = true; more && is_reading() && (state_ == State::reading || !bytes.empty());) {
    if (state_ == State::idle) {
      enter(State::reading);
      body_ = std::move(spare_body_);
      request_.emplace(listener_.config().max_body_bytes, body_);
    }
    switch (request_->parse(bytes)) {
      case RequestParser::Event::needs_more:
        more = false;
        break;
      case RequestParser::Event::head:
        on_head();
        break;
      case RequestParser::Event::complete:
        on_complete();
        break;
      case RequestParser::Event::failed:
        refuse(request_->failure());
        break;
    }
  }
  if (keep_alive_) unparsed_ = bytes;
}

void Session::on_head() {
  call_ = understand(request_->head(), listener_.config());
  if (request_->is_complete()) return;
  if (const Reply* reply = std::get_if<Reply>(&call_)) return refuse(*reply);
  if (request_->head().expects_continue) {
    // The socket's buffer is empty here, and a client that hears nothing sends its body anyway.
    constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";
    ::send(socket().descriptor(), go_on.data(), go_on.size(), MSG_NOSIGNAL);
  }
}

void Session::on_complete() {
  keep_alive_ = request_->keep_alive();
  with_body_ = request_->head().method != "HEAD";
  if (const auto* query = std::get_if<QueryRequest>(&call_)) call_ = answer_query(*query, body_.view());
  if (const Reply* reply = std::get_if<Reply>(&call_)) {
    listener_.meter().counts().http_requests_refused += reply->status >= 400 ? 1 : 0;
    return send(*reply);
  }

  const bool sync = std::get<WriteRequest>(call_).sync;
  receipt_ = spool_request(listener_, std::get<WriteRequest>(std::move(call_)), body_.view());
  if (receipt_->is_ready()) return send(std::exchange(receipt_, nullptr)->reply());
  enter(State::waiting);
  listener_.meter().publish();
  if (sync) sync_timeout_.set(Clock::now() + listener_.config().sync_timeout);
  receipt_->when_ready([this] {
    sync_timeout_.cancel();
    if (is_open()) send(std::exchange(receipt_, nullptr)->reply());
    carry_on();
  });
}

// Answers before the request has been read to its end, so the connection cannot be used again.
void Session::refuse(const Reply& reply) {
  ++listener_.meter().counts().http_requests_refused;
  keep_alive_ = false;
  with_body_ = true;
  send(reply);
}

void Session::send(const Reply& reply) {
  keep_alive_ = keep_alive_ && !listener_.is_stopping();
  unsent_ = reply.on_the_wire(keep_alive_, with_body_);
  ++listener_.meter().counts().http_requests;
  listener_.meter().publish();
  enter(State::writing);
  write();
}

void Session::write() {
  const auto count = ::send(socket().descriptor(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (count < 0 && errno != EAGAIN) return close();
  unsent_.erase(0, std::max<std::ptrdiff_t>(count, 0));
  if (!unsent_.empty()) return;
  unsent_.shrink_to_fit();
  enter(keep_alive_ ? State::idle : State::closing);
  // Closing while the client still sends would reset the connection, and destroy the answer with it.
  if (!keep_alive_) ::shutdown(socket().descriptor(), SHUT_WR);
}

void Session::carry_on() {
  if (state_ == State::idle && !unparsed_.empty()) consume(std::exchange(unparsed_, {}));
  if (!is_open()) return;
  claim_memory(unparsed_.size() + unsent_.size() + body_.size() + (request_ ? request_->memory() : 0));
  if (state_ == State::waiting || std::exchange(awaits_socket_, true)) return;
  state_ == State::writing ? socket().await_writable() : socket().await_readable();
}

void Session::enter(State state) {
  state_ = state;
  since_ = Clock::now();
  if (!request_) return;
  request_.reset();
  body_.clear();
  if (body_.capacity() > spare_body_.capacity() && body_.capacity() <= max_spare_bytes) {
    std::swap(body_, spare_body_);
  }
  body_ = {};
}

void Session::on_eviction() {
  if (state_ != State::reading) return close();
  unparsed_ = std::string();
  refuse(Reply::error(503, "too many large requests are under way at once"));
  claim_memory(0);
}

void Session::wind_down(Instant now, bool overdue) {
  const bool has_nothing_to_say = state_ == State::idle || state_ == State::closing;
  if (state_ == State::reading && overdue) {
    refuse(Reply::error(503, "spillway is stopping"));
  } else if (has_nothing_to_say && (overdue || is_quiet(now))) {
    close();
  }
}

void Session::check_time(Instant now) {
  const Instant progress = state_ == State::reading ? last_heard() : since_;
  if (state_ != State::waiting && now - progress > (state_ == State::idle ? idle_time : stall_time)) close();
}

bool Session::is_expendable(Instant now) const {
  const bool is_unused = now - since_ > patience_when_crowded && is_quiet(now);
  const bool is_dawdling = now - since_ > stall_time && state_ != State::idle;
  return state_ != State::waiting && (is_unused || is_dawdling);
}

void Session::stop_waiting() {
  if (receipt_) receipt_->stop_waiting_for_fates();
}

}  // namespace spillway
