#include "ingest/http/http_listener.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "ingest/http/session.hpp"

namespace spillway {
namespace {

constexpr Millis sweep_interval = 1s;

}  // namespace

HttpListener::HttpListener(IngestContext& context, BoundSocket socket, const ListenerConfig& config)
    : Acceptor(context, std::move(socket), config), sweep_(context.loop, [this] { sweep(); }) {}

void HttpListener::answer_callers() {
  for_each_connection<Session>([](Session& session) { session.stop_waiting(); });
}

std::unique_ptr<Connection> HttpListener::serve(Descriptor socket) {
  set_socket_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  if (!sweep_.is_set()) sweep_.set(Clock::now() + sweep_interval);
  return std::make_unique<Session>(*this, std::move(socket));
}

void HttpListener::refuse(const Descriptor& socket) {
  if (tls() != nullptr) return;  // An answer would take a handshake.
  const std::string reply = Reply::error(503, "too many connections").on_the_wire(false, true);
  // A request that is left unread would turn the close into a reset.
  ::recv(socket.get(), nullptr, config().max_body_bytes, MSG_TRUNC);
  ::send(socket.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
}

bool HttpListener::make_room() {
  const Instant now = Clock::now();
  Session* oldest = nullptr;
  Instant oldest_since = Instant::max();
  for_each_connection<Session>([&](Session& session) {
    if (session.since() >= oldest_since || !session.is_expendable(now)) return;
    oldest = &session;
    oldest_since = session.since();
  });
  if (oldest != nullptr) oldest->close();
  return oldest != nullptr;
}

void HttpListener::sweep() {
  const Instant now = Clock::now();
  for_each_connection<Session>([&](Session& session) { session.check_time(now); });
  if (has_connections()) sweep_.set(now + sweep_interval);
}

}  // namespace spillway
