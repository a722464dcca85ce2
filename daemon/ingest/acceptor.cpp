#include "ingest/acceptor.hpp"

#include <spdlog/spdlog.h>
#include <sys/ioctl.h>

namespace spillway {
namespace {

constexpr std::size_t read_bytes = 128_KiB;
constexpr int accepts_per_turn = 64;
// A burst of short connections is over by then, and a sender that is refused may never notice.
constexpr Millis wait_for_place = 1s;
// A client that has just connected may not have written yet.
constexpr Millis quiet_after = 200ms;

}  // namespace

Connection::Connection(Acceptor& acceptor, Descriptor socket)
    : acceptor_(acceptor),
      socket_(acceptor.commons().loop, std::move(socket), [this] { on_ready(); }),
      claim_(acceptor.commons().budget, [this] { on_eviction(); }) {
  socket_.await_readable();
}

Connection::Received Connection::receive(std::size_t max_bytes) {
  ByteBuffer& buffer = acceptor_.commons().read_buffer;
  buffer.clear();
  const std::span<char> room = buffer.extend(read_bytes).first(std::min(max_bytes, read_bytes));
  const auto count = ::recv(socket_.descriptor(), room.data(), room.size(), 0);
  if (count < 0) return {.failed = errno != EAGAIN && errno != EINTR};
  last_heard_ = Clock::now();
  acceptor_.meter().counts().bytes_received += count;
  return {.bytes = {room.data(), static_cast<std::size_t>(count)}, .ended = count == 0};
}

bool Connection::is_quiet(Instant now) const {
  return now - last_heard_ >= quiet_after && unread_bytes() == 0;
}

std::size_t Connection::unread_bytes() const {
  int bytes = 0;
  ::ioctl(socket_.descriptor(), FIONREAD, &bytes);
  return bytes;
}

void Connection::close() {
  if (!is_open()) return;
  socket_.close();
  claim_.set(0);
  acceptor_.forget(*this);
}

Acceptor::Acceptor(Commons& commons, BoundSocket socket, const ListenerConfig& config)
    : Listener(commons, std::move(socket), config),
      pause_(commons.loop, [this] { this->socket().await_readable(); }),
      tidy_(commons.loop,
            [this] {
              closed_.clear();
              meter().publish();
            }),
      wind_down_(commons.loop, [this] { wind_down(); }) {}

void Acceptor::on_ready() {
  if (!has_place() && !make_room()) return turn_away();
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
  return connections_.size() < config().max_connections &&
         commons().connections < commons().max_connections();
}

void Acceptor::turn_away() {
  const Instant now = Clock::now();
  if (!crowded_since_ || senders_are_waiting()) crowded_since_ = now;
  if (now - *crowded_since_ < wait_for_place) return pause_.set(now + 50ms);

  if (const Descriptor client = accept()) {
    refuse(client);
    ++meter().counts().connections_refused;
    meter().publish();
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
  ++commons().connections;
  ++meter().counts().connections;
  if (!tidy_.is_set()) tidy_.set_soon();
}

void Acceptor::forget(Connection& connection) {
  closed_.splice(closed_.end(), connections_, connection.place_);
  --commons().connections;
  --meter().counts().connections;
  if (!tidy_.is_set()) tidy_.set_soon();
  if (pause_.is_set()) pause_.set_soon();
}

void Acceptor::stop(Instant deadline) {
  deadline_ = deadline;
  pause_.cancel();
  remove_socket_file();
  // Those in the backlog count themselves connected, and may have sent and gone.
  for (int count = 0;
       !is_inherited() && count < SOMAXCONN && commons().connections < commons().max_connections(); ++count) {
    Descriptor client = accept();
    if (!client) break;
    admit(std::move(client));
  }
  socket().close();
  resume();
  wind_down();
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
