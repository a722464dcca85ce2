#include "bench/load.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <vector>

#include "bench/machine.hpp"
#include "support/socket.hpp"
#include "support/tls_socket.hpp"
#include "support/wait.hpp"

namespace spillway::bench {
namespace {

using test::Socket;

// Hands out a scenario's lines until the amount is reached, and times that.
class Feed {
 public:
  Feed(const Scenario& scenario, const Amount& amount)
      : lines_(*scenario.corpus, scenario.piece_bytes), amount_(amount) {}

  bool has_more() const {
    return amount_.bytes > 0 ? lines_.taken().bytes < amount_.bytes : elapsed() < amount_.time;
  }

  std::string_view next() {
    ++taken_;
    return lines_.next();
  }

  void keep_to(double pieces_a_second) const {
    std::this_thread::sleep_for(Seconds(static_cast<double>(taken_) / pieces_a_second) - elapsed());
  }

  Sent finish() {
    sent_.volume = lines_.taken();
    sent_.time = elapsed();
    sent_.busy = (cpu_time(::getpid()) - cpu_at_start_) / sent_.time;
    return sent_;
  }

 private:
  Seconds elapsed() const { return Clock::now() - sent_.start; }

  LineStream lines_;
  Amount amount_;
  std::size_t taken_ = 0;
  Sent sent_{.start = Clock::now()};
  Seconds cpu_at_start_ = cpu_time(::getpid());
};

template <class Kind>
std::vector<Kind> connect(const std::string& address, std::size_t count) {
  std::vector<Kind> sockets;
  while (sockets.size() < count) sockets.push_back(Kind::connect(address));
  if (count < 100) return sockets;
  // Else the kernel would queue gigabytes for a slow relay, and then drop packets for want of memory.
  constexpr int send_buffer = 8 << 10;
  for (const Kind& socket : sockets) {
    ::setsockopt(socket.descriptor(), SOL_SOCKET, SO_SNDBUF, &send_buffer, sizeof send_buffer);
  }
  return sockets;
}

void send_writes(Feed& feed, const auto& sockets) {
  for (std::size_t turn = 0; feed.has_more(); ++turn) sockets[turn % sockets.size()].send(feed.next());
}

void await_no_content(const auto& socket) {
  std::string answer;
  while (!answer.contains("\r\n\r\n")) {
    const std::string more = socket.receive();
    if (more.empty()) throw std::runtime_error("the relay hung up on a request");
    answer += more;
  }
  if (!answer.starts_with("HTTP/1.1 204")) throw std::runtime_error("the relay answered " + answer);
}

void compose(std::string& request, const std::string& database, std::string_view body) {
  request.assign(fmt::format("POST /write?db={} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {}\r\n\r\n",
                             database, body.size()));
  request += body;
}

// Each connection has one request in flight.
void send_requests(Feed& feed, const auto& sockets, std::size_t databases) {
  std::string request;
  std::size_t turn = 0;
  for (; feed.has_more(); ++turn) {
    const auto& socket = sockets[turn % sockets.size()];
    compose(request, database_name(turn % databases), feed.next());
    if (turn >= sockets.size()) await_no_content(socket);
    socket.send(request);
  }
  for (std::size_t at = 0; at < std::min(turn, sockets.size()); ++at) await_no_content(sockets[at]);
}

void send_burst(Feed& feed, const Socket& socket) {
  constexpr int burst = 32;
  std::array<iovec, burst> payloads{};
  std::array<mmsghdr, burst> messages{};
  for (int at = 0; at < burst; ++at) {
    const std::string_view text = feed.next();
    payloads[at] = {const_cast<char*>(text.data()), text.size()};
    messages[at].msg_hdr = {.msg_iov = &payloads[at], .msg_iovlen = 1};
  }
  if (::sendmmsg(socket.descriptor(), messages.data(), burst, 0) != burst) {
    throw std::system_error(errno, std::generic_category(), "sendmmsg");
  }
}

// Any fixed rate loses datagrams when the relay is held up for a moment, so watch its queue instead.
// With one more burst on top, this much still fits in Linux's default receive buffer.
void await_room(const std::string& address) {
  constexpr std::size_t most_queued = 64 << 10;
  test::wait_until("the relay to read its datagrams", [&] {
    for (const auto pause = Clock::now() + 100ms; Clock::now() < pause; std::this_thread::sleep_for(20us)) {
      if (udp_queue(address).value().bytes <= most_queued) return true;
    }
    return false;
  });
}

template <class Kind>
Sent send_over(const Scenario& scenario, const std::string& address, const Amount& amount) {
  const std::vector<Kind> sockets = connect<Kind>(address, scenario.connections);
  Feed feed(scenario, amount);
  scenario.transport == Transport::http ? send_requests(feed, sockets, scenario.databases)
                                        : send_writes(feed, sockets);
  return feed.finish();
}

}  // namespace

Sent send_load(const Scenario& scenario, const std::string& address, const Amount& amount) {
  if (scenario.tls) return send_over<test::TlsSocket>(scenario, address, amount);
  if (scenario.transport != Transport::udp) return send_over<Socket>(scenario, address, amount);
  const Socket socket = Socket::connect(address);
  Feed feed(scenario, amount);
  while (feed.has_more()) {
    send_burst(feed, socket);
    amount.datagrams_a_second ? feed.keep_to(*amount.datagrams_a_second) : await_room(address);
  }
  return feed.finish();
}

void send_steadily(double calls_a_second, const std::function<bool()>& go_on,
                   const std::function<void(std::uint64_t)>& send) {
  const auto start = Clock::now();
  for (std::uint64_t calls = 0; go_on();) {
    send(calls++);
    std::this_thread::sleep_until(start + Seconds(static_cast<double>(calls) / calls_a_second));
  }
}

std::function<bool()> lasting(Seconds time) {
  return [end = Clock::now() + time] { return Clock::now() < end; };
}

void post(const Socket& socket, const std::string& database, std::string_view body) {
  std::string request;
  compose(request, database, body);
  socket.send(request);
  await_no_content(socket);
}

}  // namespace spillway::bench
