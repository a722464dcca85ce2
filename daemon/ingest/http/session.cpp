#include "ingest/http/session.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "ingest/http/query.hpp"
#include "ingest/time_slice.hpp"

namespace spillway {
namespace {

constexpr Millis idle_time = 2min;
constexpr Millis stall_time = 10s;
constexpr Millis patience_when_crowded = 500ms;
// If the disk is slower than this, the token's last value serves.
constexpr Millis token_file_patience = 250ms;
constexpr std::size_t max_form_bytes = 16_KiB;
constexpr std::size_t max_logged_bytes = 400;

}  // namespace

Session::Session(Acceptor& listener, Descriptor socket)
    : Connection(listener, std::move(socket)),
      listener_(listener),
      timer_(listener.context().loop, [this] { on_timer(); }) {}

Session::~Session() {
  if (receipt_) receipt_->cancel();
}

void Session::on_readable() {
  if (is_held_up_by_daemon() || state_ == State::writing) return;
  const ByteStream::Received received = receive(SIZE_MAX);
  if (received.ended || received.failed) return close();
  if (state_ == State::closing) return stream().await_readable();
  if (unparsed_.empty()) return parse(received.bytes);
  parse(std::exchange(unparsed_, {}).append(received.bytes));
}

void Session::resume() {
  if (!is_open() || state_ != State::paused) return;
  timer_.cancel();
  request_->awaits_token = false;
  resumed_ = Clock::now();
  enter(State::reading);
  parse(std::exchange(unparsed_, {}));
}

void Session::on_timer() {
  if (state_ == State::paused) return resume();
  stop_waiting();
}

// Goes on until it needs more bytes, must pause, or has a request to answer.
void Session::parse(std::string_view bytes) {
  const TimeSlice turn;
  listener_.context().loop.note_waiting_sender();
  if (state_ == State::idle) {
    // Many clients send a line ending after the body. It does not begin a request.
    bytes.remove_prefix(std::min(bytes.find_first_not_of("\r\n"), bytes.size()));
    if (!bytes.empty()) begin_request();
  }
  for (bool more = true; more && state_ == State::reading;) {
    if (must_wait()) {
      enter(State::paused);
      wait_for_room();
      break;
    }
    switch (request_->parser.parse(bytes)) {
      case RequestParser::Event::needs_more:
        more = false;
        break;
      case RequestParser::Event::head:
        on_head();
        break;
      case RequestParser::Event::body:
        on_body(request_->parser.body());
        if (!turn.is_over()) break;
        enter(State::paused);
        timer_.set_soon();
        break;
      case RequestParser::Event::complete:
        on_complete();
        break;
      case RequestParser::Event::failed:
        refuse(request_->parser.failure());
        break;
    }
  }
  if (keep_alive_) unparsed_ = bytes;
  if (state_ == State::idle || state_ == State::reading) stream().await_readable();

  std::size_t memory = unparsed_.size();
  if (request_) memory += request_->parser.memory() + (request_->sink ? request_->sink->memory() : 0);
  claim_memory(memory);
  listener_.context().budget.enforce();
}

void Session::begin_request() {
  enter(State::reading);
  sender_ = peer().with_user_agent("");
  request_ = std::make_shared<Request>(listener_.config().max_body_bytes);
  const std::vector<Secret> tokens = claim_due_tokens(listener_.config());
  if (tokens.empty()) return;

  enter(State::paused);
  request_->awaits_token = true;
  timer_.set(Clock::now() + token_file_patience);
  IngestContext& context = listener_.context();
  context.workers.post([this, tokens, &loop = context.loop, request = std::weak_ptr(request_)] {
    for (const Secret& token : tokens) token.refresh();
    loop.post([this, request] {
      if (!request.expired() && request_->awaits_token) resume();
    });
  });
}

void Session::on_head() {
  const RequestParser& parser = request_->parser;
  sender_ = peer().with_user_agent(parser.head().user_agent);
  Call& call = request_->call;
  call = understand(parser.head(), listener_.config());
  if (!parser.is_complete()) {
    if (const Reply* reply = std::get_if<Reply>(&call)) return refuse(*reply);
    if (parser.head().expects_continue) stream().write("HTTP/1.1 100 Continue\r\n\r\n");
  }
  auto* write = std::get_if<WriteRequest>(&call);
  if (write == nullptr) return;
  if (!parser.head().delimits_body()) {
    return refuse(Reply::error(411, "a write needs Content-Length or Transfer-Encoding: chunked"));
  }

  DatabaseRegistry& registry = listener_.context().registry;
  if (auto found = TargetFinder(write->grant, *listener_.router(), registry).find(*write)) {
    return begin_write(std::move(*found));
  }
  enter(State::paused);
  open_targets(*write, listener_.router(), registry,
               [this, request = std::weak_ptr(request_)](FoundTargets found) {
                 if (request.expired()) return;
                 begin_write(std::move(found));
                 resume();
               });
}

void Session::begin_write(FoundTargets found) {
  if (!found) {
    request_->call = std::move(found.error());
  } else {
    request_->sink = std::make_shared<RequestSink>(listener_, std::get<WriteRequest>(request_->call),
                                                   std::move(*found), sender_);
  }
}

void Session::on_body(std::string_view piece) {
  if (!request_->sink) {
    const bool is_query = std::holds_alternative<QueryRequest>(request_->call);
    if (is_query) request_->form += piece.substr(0, max_form_bytes - request_->form.size());
  } else if (std::optional<Reply> refusal = request_->sink->feed(piece)) {
    request_->call = std::move(*refusal);
    request_->sink.reset();
  }
}

void Session::on_complete() {
  keep_alive_ = request_->parser.head().keep_alive;
  with_body_ = request_->parser.head().method != "HEAD";
  const std::shared_ptr<Request> request = request_;
  const Call& call = request->call;
  if (const Reply* reply = std::get_if<Reply>(&call)) {
    if (reply->status >= 400) note_refusal(*reply);
    return send(*reply);
  }

  enter(State::waiting);
  receipt_ = std::make_shared<Receipt>(listener_.context().loop, [this](const Reply& reply) {
    if (receipt_->is_refusal()) note_refusal(reply);
    send(reply);
  });
  if (const auto* query = std::get_if<QueryRequest>(&call)) {
    return answer_query(*query, request->form, listener_.router(), listener_.context().registry, receipt_);
  }
  if (std::get<WriteRequest>(call).sync) timer_.set(Clock::now() + listener_.config().sync_timeout);
  request->sink->finish(receipt_);
}

// Answers before the request has been read to its end, so the connection cannot be used again.
void Session::refuse(const Reply& reply) {
  note_refusal(reply);
  keep_alive_ = false;
  with_body_ = true;
  send(reply);
}

void Session::note_refusal(const Reply& reply) {
  if (!listener_.counters()->count_refusal(reply.cause, reply.status)) return;
  spdlog::warn("{}: refused a request from {} ({}): {}", listener_.name(), sender_.name().full, reply.status,
               printable(shorten(reply.message, max_logged_bytes)));
}

void Session::send(const Reply& reply) {
  if (!is_open()) return;
  keep_alive_ = keep_alive_ && !listener_.is_stopping();
  listener_.counters()->add(&ListenerStats::http_requests);
  stream().write(reply.on_the_wire(keep_alive_, with_body_));
  timer_.cancel();
  enter(State::writing);
}

void Session::on_written(bool succeeded) {
  if (!succeeded) return close();
  if (state_ != State::writing) return;  // That was a "100 Continue".
  receipt_.reset();
  enter(keep_alive_ ? State::idle : State::closing);
  if (keep_alive_) return parse(std::exchange(unparsed_, {}));
  // Closing while the client still sends would reset the connection, and destroy the answer with it.
  stream().end_output();
  stream().await_readable();
}

void Session::enter(State state) {
  // A pause is part of the request, and must not make a dawdling client look busy.
  if (!request_ || state > State::paused) since_ = Clock::now();
  state_ = state;
  if (state > State::paused) request_.reset();
}

void Session::on_eviction() {
  if (!request_) return close();
  unparsed_ = std::string();
  refuse(Reply::error(503, "too many large requests are under way at once"));
  claim_memory(0);
}

void Session::wind_down(Instant now, bool overdue) {
  const bool has_nothing_to_say = state_ == State::idle || state_ == State::closing;
  if (request_ && overdue) {
    refuse(Reply::error(503, "spillway is stopping"));
  } else if (has_nothing_to_say && (overdue || is_quiet(now))) {
    close();
  }
}

void Session::check_time(Instant now) {
  if (is_held_up_by_daemon()) return;
  if (state_ == State::reading) {
    if (now - std::max(last_heard(), resumed_) > stall_time) close();
  } else if (now - since_ > (state_ == State::idle ? idle_time : stall_time)) {
    close();
  }
}

bool Session::is_expendable(Instant now) const {
  const bool is_unused = now - since_ > patience_when_crowded && is_quiet(now);
  const bool is_dawdling = now - since_ > stall_time && state_ != State::idle;
  return !is_held_up_by_daemon() && (is_unused || is_dawdling);
}

void Session::stop_waiting() {
  if (receipt_) receipt_->stop_waiting_for_fates();
}

}  // namespace spillway
