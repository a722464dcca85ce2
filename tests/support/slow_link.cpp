#include "support/slow_link.hpp"

#include <algorithm>
#include <atomic>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <deque>
#include <thread>

namespace spillway::test {

namespace asio = boost::asio;
using asio::use_awaitable;
using asio::ip::tcp;

class SlowLink::Proxy {
 public:
  Proxy(const std::string& upstream_authority, LinkOptions options)
      : options_(options), upstream_(loopback(upstream_authority)) {
    if (limits_rate()) acceptor_.set_option(tcp::socket::receive_buffer_size(receive_buffer_bytes));
    asio::co_spawn(io_, accept(), asio::detached);
    thread_ = std::jthread([this] { io_.run(); });
  }

  ~Proxy() { io_.stop(); }

  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
  std::uint64_t bytes_carried() const { return bytes_carried_; }

 private:
  using Clock = std::chrono::steady_clock;
  using SharedSocket = std::shared_ptr<tcp::socket>;

  static constexpr int receive_buffer_bytes = 4096;
  static constexpr std::size_t packet_bytes = 1400;
  static constexpr std::size_t burst_bytes = 64 << 10;

  struct Packet {
    Clock::time_point due;
    std::string bytes;  ///< Empty at the end of the stream.
  };

  /// One direction of one connection.
  struct Lane {
    SharedSocket from;
    SharedSocket to;
    asio::steady_timer alarm{from->get_executor()};
    std::deque<Packet> under_way;
  };

  static tcp::endpoint loopback(const std::string& authority) {
    const int port = std::stoi(authority.substr(authority.rfind(':') + 1));
    return {asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)};
  }

  bool limits_rate() const { return options_.bytes_per_second > 0; }

  asio::awaitable<void> accept() {
    for (;;) {
      tcp::socket client = co_await acceptor_.async_accept(use_awaitable);
      asio::co_spawn(io_, join(std::make_shared<tcp::socket>(std::move(client))), asio::detached);
    }
  }

  /// If the server is down this ends with an exception, which closes the client's connection.
  asio::awaitable<void> join(SharedSocket client) {
    const auto server = std::make_shared<tcp::socket>(io_);
    co_await server->async_connect(upstream_, use_awaitable);
    open_lane(client, server, true);
    open_lane(server, client, false);
  }

  void open_lane(const SharedSocket& from, const SharedSocket& to, bool towards_server) {
    to->set_option(tcp::no_delay(true));
    const auto lane = std::make_shared<Lane>(from, to);
    asio::co_spawn(io_, take(lane, towards_server), asio::detached);
    asio::co_spawn(io_, hand_over(lane), asio::detached);
  }

  asio::awaitable<void> take(std::shared_ptr<Lane> lane, bool towards_server) {
    const bool paced = towards_server && limits_rate();
    asio::steady_timer wire(io_);
    std::string buffer(paced ? packet_bytes : burst_bytes, '\0');
    for (boost::system::error_code error; !error;) {
      const std::size_t size = co_await lane->from->async_read_some(
          asio::buffer(buffer), asio::redirect_error(use_awaitable, error));
      if (paced) {
        wire.expires_at(reserve_wire(size));
        co_await wire.async_wait(use_awaitable);
      }
      if (towards_server) bytes_carried_ += size;
      lane->under_way.push_back({Clock::now() + options_.latency / 2, buffer.substr(0, size)});
      if (lane->under_way.size() == 1) lane->alarm.cancel();
    }
  }

  static asio::awaitable<void> hand_over(std::shared_ptr<Lane> lane) {
    for (boost::system::error_code error; !error;) {
      boost::system::error_code woken;
      lane->alarm.expires_at(lane->under_way.empty() ? Clock::time_point::max()
                                                     : lane->under_way.front().due);
      co_await lane->alarm.async_wait(asio::redirect_error(use_awaitable, woken));
      if (woken) continue;
      const Packet packet = std::move(lane->under_way.front());
      lane->under_way.pop_front();
      if (packet.bytes.empty()) break;
      co_await asio::async_write(*lane->to, asio::buffer(packet.bytes),
                                 asio::redirect_error(use_awaitable, error));
    }
    ::shutdown(lane->to->native_handle(), SHUT_WR);
  }

  /// When that many bytes will have passed, behind those of every connection that asked before.
  Clock::time_point reserve_wire(std::size_t bytes) {
    const std::chrono::nanoseconds time(bytes * std::nano::den / options_.bytes_per_second);
    return wire_free_at_ = std::max(wire_free_at_, Clock::now()) + time;
  }

  LinkOptions options_;
  tcp::endpoint upstream_;
  Clock::time_point wire_free_at_;
  std::atomic<std::uint64_t> bytes_carried_{0};
  asio::io_context io_;  // Its end closes every socket.
  tcp::acceptor acceptor_{io_, {asio::ip::address_v4::loopback(), 0}};
  std::uint16_t port_ = acceptor_.local_endpoint().port();
  std::jthread thread_;
};

SlowLink::SlowLink(const std::string& upstream_authority, LinkOptions options)
    : proxy_(std::make_unique<Proxy>(upstream_authority, options)) {}

SlowLink::~SlowLink() = default;

std::string SlowLink::url() const {
  return proxy_->url();
}

std::uint64_t SlowLink::bytes_carried() const {
  return proxy_->bytes_carried();
}

}  // namespace spillway::test
