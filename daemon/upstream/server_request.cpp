#include "upstream/server_request.hpp"

#include <spdlog/spdlog.h>

#include "base/gzip.hpp"
#include "base/text.hpp"
#include "upstream/dialect.hpp"
#include "upstream/proxy.hpp"

namespace spillway {
namespace {

// A refusal may quote every line of the request.
constexpr std::size_t max_answer_bytes = 8_MiB;
constexpr std::size_t max_best_effort_answer_bytes = 64_KiB;

bool wants_gzip(Gzip setting, const ServerUrl& server, std::size_t bytes) {
  if (setting != Gzip::automatic) return setting != Gzip::never;
  return bytes > 1024 && !is_loopback(server.host);
}

}  // namespace

ServerRequest::ServerRequest(std::shared_ptr<Server> server, Upload upload)
    : server_(std::move(server)), upload_(std::move(upload)), connect_deadline_(server_->loop_, [this] {
        const auto self = shared_from_this();
        node_failed(Outcome::unavailable,
                    fmt::format("no connection within {} ms", database().write.timeout.count()));
      }) {}

void ServerRequest::start() {
  server_->sockets_->await_slot([this, self = shared_from_this()](std::unique_ptr<SocketPool::Slot> slot) {
    if (!upload_.on_answer) return;
    slot_ = std::move(slot);
    server_->refresh_files(database().connection, [this, self] {
      if (upload_.on_answer) try_node(server_->node_in_use());
    });
  });
}

void ServerRequest::cancel() {
  if (!upload_.on_answer) return;
  finish({Outcome::unavailable, 0, url().text() + ": no answer before the stop or the purge"});
}

void ServerRequest::begin(Purpose purpose) {
  purpose_ = purpose;
  close_socket();
  --nodes_tried_;
  try_node(link_.node);
}

void ServerRequest::try_node(std::size_t node) {
  ++nodes_tried_;
  link_ = server_->sockets_->take_idle(node);
  link_.node = node;
  try {
    proxy_ = proxy_for(url(), server_->connection_.proxy);
  } catch (const std::runtime_error& error) {
    return finish({Outcome::misconfigured, 0, error.what()});
  }
  socket_was_idle_ = link_.socket != nullptr;
  if (!socket_was_idle_) return connect();
  send();
}

void ServerRequest::connect() {
  if (url().tls && !server_->tls_->context) {
    server_->node_failed(link_.node);
    return finish({Outcome::misconfigured, 0, server_->tls_->error});
  }
  const Instant now = Clock::now();
  link_.socket = std::make_shared<ClientSocket>(server_->loop_);
  link_.expires = now + server_->connection_.max_age;
  connect_deadline_.set(now + database().write.timeout);
  const auto over_tls = proxy_ ? &ServerRequest::open_tunnel : &ServerRequest::start_tls;
  const ServerUrl peer = proxy_.value_or(url());
  link_.socket->connect(peer, [this, peer, next = then(url().tls ? over_tls : &ServerRequest::send)](
                                  const std::string& failure) {
    if (!failure.empty() && upload_.on_return) server_->return_watch_->await(peer, upload_.on_return);
    next(failure);
  });
}

void ServerRequest::open_tunnel() {
  exchange({.head = tunnel_head(url(), *proxy_), .timeout = database().write.timeout},
           &ServerRequest::tunnel_answered);
}

void ServerRequest::tunnel_answered(Exchange::Result response, bool /*reusable*/) {
  if (!response) return node_failed(Outcome::unavailable, "the proxy did not answer");
  if (response->status / 100 == 2) return start_tls();
  node_answered({response->status == 407 ? Outcome::misconfigured : Outcome::unavailable, response->status,
                 "the proxy refused a tunnel to " + url().authority()});
}

void ServerRequest::start_tls() {
  if (!server_->tls_->context) return node_failed(Outcome::misconfigured, server_->tls_->error);
  link_.socket->start_tls(server_->tls_->context, url().host, then(&ServerRequest::send));
}

void ServerRequest::send() {
  connect_deadline_.cancel();
  if (purpose_ == Purpose::create_database) {
    call_ = create_call(database());
    return exchange({.head = request_head(call_, url(), url().tls ? std::nullopt : proxy_, 0),
                     .max_response_bytes = max_best_effort_answer_bytes,
                     .timeout = database().write.timeout},
                    &ServerRequest::answered);
  }
  const auto scratch = std::make_shared<ByteBuffer>();
  Adapted adapted = adapt(upload_.lines, database(), *scratch);
  if (!adapted.impossible.empty()) {
    server_->sockets_->put_back({std::move(link_.socket), link_.node, link_.expires});
    return finish({.outcome = Outcome::refused,
                   .message = adapted.impossible.front().detail,
                   .complaint = {.named = std::move(adapted.impossible)}});
  }
  adapted_ = scratch->empty() ? nullptr : scratch;
  Exchange::Request request = make_request(adapted.lines, adapted_ ? adapted_ : upload_.owner);
  if (upload_.best_effort) {
    upload_.lines = {};
    upload_.owner = adapted_ = nullptr;
  }
  exchange(std::move(request), &ServerRequest::answered);
}

Exchange::Request ServerRequest::make_request(std::string_view lines, std::shared_ptr<const void> owner) {
  const WriteOptions& options = database().write;
  Exchange::Request request{
      .body = lines,
      .body_owner = std::move(owner),
      .max_response_bytes = upload_.best_effort ? max_best_effort_answer_bytes : max_answer_bytes,
      .timeout = options.timeout,
      .on_progress = upload_.on_progress};
  call_ = write_call(database());
  if (wants_gzip(options.gzip, url(), lines.size())) {
    // The lines are kept too, because it is their memory that counts against the budget.
    const auto both = std::make_shared<std::pair<ByteBuffer, std::shared_ptr<const void>>>(
        ByteBuffer(), request.body_owner);
    const auto compress = options.gzip == Gzip::best ? gzip_tightly : gzip;
    compress(lines, both->first);
    request.body = both->first.view();
    request.body_owner = both;
    call_.headers.emplace_back("Content-Encoding", "gzip");
  }
  request.head = request_head(call_, url(), url().tls ? std::nullopt : proxy_, request.body.size());
  return request;
}

void ServerRequest::exchange(Exchange::Request request, void (ServerRequest::*next)(Exchange::Result, bool)) {
  const auto done = [this, self = shared_from_this(), socket = link_.socket, next](Exchange::Result result,
                                                                                   bool reusable) {
    if (socket == link_.socket) (this->*next)(std::move(result), reusable);
  };
  std::make_shared<Exchange>(server_->loop_, link_.socket, server_->rate_limit_, std::move(request), done)
      ->start();
}

void ServerRequest::answered(Exchange::Result response, bool reusable) {
  if (response) {
    if (purpose_ == Purpose::create_database) return creation_answered(*response);
    Answer answer = interpret(*response, adapted_ ? adapted_->view() : upload_.lines, WallClock::now(),
                              database().connection.success_status);
    redact(answer.message, call_);
    for (NamedLine& line : answer.complaint.named) redact(line.detail, call_);
    // After a failure, a new socket makes sure that the name is resolved again.
    if (reusable && !answer.may_pass()) {
      server_->sockets_->put_back({std::move(link_.socket), link_.node, link_.expires});
    }
    const bool may_create =
        purpose_ == Purpose::write && !upload_.best_effort && will_create_database(database());
    if (may_create && says_database_is_missing(answer)) return begin(Purpose::create_database);
    return node_answered(std::move(answer));
  }
  switch (response.error()) {
    case Exchange::Failure::timed_out:
      return node_failed(Outcome::overloaded,
                         fmt::format("no answer within {} ms", database().write.timeout.count()));
    case Exchange::Failure::malformed:
      return node_failed(Outcome::unavailable, "the answer is not HTTP, or its headers are far too large");
    case Exchange::Failure::closed:
      // The server may have closed the idle socket just as it was used again, which says nothing about it.
      if (std::exchange(socket_was_idle_, false) && !upload_.best_effort) {
        close_socket();
        return connect();
      }
      return node_failed(Outcome::overloaded, "the connection was closed before an answer came");
  }
}

void ServerRequest::creation_answered(const Response& response) {
  if (response.status == 200 && !response.body.contains("\"error\"")) {
    spdlog::info("{}: asked {} to create the database", database().name, url().text());
    return begin(Purpose::write_again);
  }
  std::string message =
      fmt::format("database not found, and CREATE DATABASE failed: {}", trim(response.body));
  redact(message, call_);
  finish({Outcome::misconfigured, response.status, std::move(message)});
}

ClientSocket::OnStep ServerRequest::then(void (ServerRequest::*next)()) {
  return [this, self = shared_from_this(), socket = link_.socket, next](const std::string& failure) {
    if (socket != link_.socket) return;
    if (!failure.empty()) return node_failed(Outcome::unavailable, failure);
    (this->*next)();
  };
}

void ServerRequest::node_failed(Outcome outcome, std::string_view cause) {
  node_answered({outcome, 0, fmt::format("{}: {}", url().text(), cause)});
}

void ServerRequest::node_answered(Answer answer) {
  if (!answer.may_pass()) return finish(std::move(answer));
  const std::size_t nodes = server_->connection_.urls.size();
  server_->node_failed(link_.node);
  if (nodes_tried_ == nodes || upload_.best_effort) return finish(std::move(answer));
  close_socket();
  try_node((link_.node + 1) % nodes);
}

void ServerRequest::close_socket() {
  connect_deadline_.cancel();
  if (link_.socket) std::exchange(link_.socket, nullptr)->close();
}

void ServerRequest::finish(Answer answer) {
  close_socket();
  slot_.reset();
  upload_.owner.reset();
  upload_.on_return.reset();
  std::exchange(upload_.on_answer, nullptr)(std::move(answer));
}

}  // namespace spillway
