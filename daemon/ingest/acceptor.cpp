#include "ingest/acceptor.hpp"

#include <spdlog/spdlog.h>

namespace spillway {
namespace {

constexpr std::size_t read_bytes = 128_KiB;
constexpr int accepts_per_turn = 64;
// A burst of short connections is over by then, and a sender that is refused may never notice.
constexpr Millis wait_for_place = 1s;
// A client that has just connected may not have written yet.
constexpr Millis quiet_after = 200ms;

std::shared_ptr<ByteStream> stream_for(const Listener& listener, Descriptor socket,
                                       ByteStream::Observer& observer) {
  Loop& loop = listener.context().loop;
  if (const TlsContext* tls = listener.tls()) return tls_stream(loop, std::move(socket), *tls, observer);
  return plain_stream(loop, std::move(socket), observer);
}

bool starts_like_tls(std::string_view bytes) {
  return bytes.starts_with("\x16\x03");
}

}  // namespace

Connection::Connection(Acceptor& acceptor, Descriptor socket)
    : acceptor_(acceptor),
      peer_(Peer::of_connection(socket.get())),
      stream_(stream_for(acceptor, std::move(socket), *this)),
      claim_(acceptor.context().budget, [this] { evict(); }) {
  stream_->await_readable();
}

void Connection::on_handshake_progress(std::size_t memory) {
  last_heard_ = Clock::now();
  claim_.set(memory);
  acceptor_.context().budget.enforce();
}

void Connection::on_handshake_failed(const std::string& cause) {
  report_failed_handshake(cause);
  close();
}

void Connection::report_failed_handshake(const std::string& cause) {
  if (!acceptor_.counters()->count_failed_handshake(cause)) return;
  spdlog::warn("{}: the TLS handshake with {} failed: {}", acceptor_.name(), peer_.name().full, cause);
}

void Connection::evict() {
  if (stream_->is_in_handshake()) return on_handshake_failed("too many are under way at once");
  on_eviction();
}

void Connection::wait_for_room() {
  if (!place_in_line_.is_linked()) acceptor_.waiting_.push_back(*this);
}

ByteStream::Received Connection::receive(std::size_t max_bytes) {
  ByteBuffer& buffer = acceptor_.context().read_buffer;
  buffer.clear();
  const std::span<char> room = buffer.extend(read_bytes).first(std::min(max_bytes, read_bytes));
  const ByteStream::Received received = stream_->read(room);
  if (received.bytes.empty()) return received;
  last_heard_ = Clock::now();
  acceptor_.counters()->add(&ListenerStats::bytes_received, received.bytes.size());
  if (!std::exchange(has_received_, true) && starts_like_tls(received.bytes)) {
    report_failed_handshake("it sent TLS to a plain port; point it at an https:// or tls:// listener");
    return {.failed = true};
  }
  return received;
}

bool Connection::is_quiet(Instant now) const {
  return now - last_heard_ >= quiet_after && stream_->unread_bytes() == 0;
}

void Connection::close() {
  if (!is_open()) return;
  stream_->close();
  place_in_line_.unlink();
  claim_.set(0);
  acceptor_.forget(*this);
}

Acceptor::Acceptor(IngestContext& context, BoundSocket socket, const ListenerConfig& config)
    : Listener(context, std::move(socket), config),
      pause_(context.loop, [this] { this->socket().await_readable(); }),
      tidy_(context.loop, [this] { closed_.clear(); }),
      wind_down_(context.loop, [this] { wind_down(); }) {}

void Acceptor::on_ready() {
  if (!has_place() && !drop_stalled_handshake() && !make_room()) return turn_away();
  crowded_since_.reset();
  for (int count = 0; count < accepts_per_turn && has_place(); ++count) {
    Descriptor client = accept();
    if (client) {
      admit(std::move(client));
    } else if (errno == EAGAIN) {
      break;
    } else if (errno != ECONNABORTED) {
      return pause_.set(Clock::now() + 50ms);  // Out of descriptors or memory; trying at once would spin.
    }
  }
  socket().await_readable();
}

bool Acceptor::has_place() const {
  return connections_.size() < config().max_connections && context().connections < context().max_connections;
}

bool Acceptor::drop_stalled_handshake() {
  const Instant long_ago = Clock::now() - wait_for_place / 2;
  const auto stalled = std::ranges::find_if(connections_, [&](const auto& connection) {
    return connection->stream_->is_in_handshake() && connection->last_heard_ < long_ago;
  });
  if (stalled == connections_.end()) return false;
  (*stalled)->on_handshake_failed("it had stalled, and another sender needed its place");
  return true;
}

void Acceptor::turn_away() {
  const Instant now = Clock::now();
  // While senders are made to wait, the next ones may be too.
  if (!crowded_since_ || !waiting_.empty()) crowded_since_ = now;
  if (now - *crowded_since_ < wait_for_place) return pause_.set(now + 50ms);

  if (const Descriptor client = accept()) {
    refuse(client);
    counters()->add(&ListenerStats::connections_refused);
  }
  if (crowd_warning_.allows(now)) {
    spdlog::warn(
        "{}: refusing connections: {} are open. Raise {}", name(), connections_.size(),
        connections_.size() < config().max_connections ? "the limit on open files" : "max_connections");
  }
  pause_.set(now + 1ms);
}

Descriptor Acceptor::accept() {
  return Descriptor(::accept4(socket().descriptor(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

void Acceptor::admit(Descriptor socket) {
  const auto place = connections_.insert(connections_.end(), serve(std::move(socket)));
  (*place)->place_ = place;
  ++context().connections;
  counters()->set_connections(connections_.size());
}

void Acceptor::forget(Connection& connection) {
  closed_.splice(closed_.end(), connections_, connection.place_);
  --context().connections;
  counters()->set_connections(connections_.size());
  if (!tidy_.is_set()) tidy_.set_soon();
  if (pause_.is_set()) pause_.set_soon();
}

// Serving one connection may close others, or make it wait again.
void Acceptor::resume() {
  WaitingLine unasked;
  unasked.swap(waiting_);
  WaitingLine passed_over;
  while (!unasked.empty() && !everyone_must_wait()) {
    Connection& connection = unasked.front();
    unasked.pop_front();
    if (connection.must_wait()) {
      passed_over.push_back(connection);
    } else {
      connection.on_room();
    }
  }
  waiting_.splice(waiting_.begin(), unasked);
  waiting_.splice(waiting_.begin(), passed_over);
}

void Acceptor::stop(Instant deadline) {
  deadline_ = deadline;
  pause_.cancel();
  remove_socket_file();
  // Those in the backlog count themselves connected, and may have sent and gone.
  for (int count = 0;
       !is_inherited() && count < SOMAXCONN && context().connections < context().max_connections; ++count) {
    Descriptor client = accept();
    if (!client) break;
    admit(std::move(client));
  }
  socket().close();
  wind_down();
  resume();
}

void Acceptor::wind_down() {
  const Instant now = Clock::now();
  for_each_connection<Connection>(
      [&](Connection& connection) { connection.wind_down(now, now >= *deadline_); });
  if (has_connections()) wind_down_.set(now + 10ms);
}

bool Acceptor::is_reading() const {
  return socket().is_open() || std::ranges::any_of(connections_, &Connection::is_reading);
}

}  // namespace spillway
