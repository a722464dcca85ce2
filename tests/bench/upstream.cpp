#include "bench/upstream.hpp"

#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include <boost/asio.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include "bench/body_count.hpp"

namespace spillway::bench {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::use_awaitable;
using asio::ip::tcp;

struct CountingUpstream::Server {
  asio::awaitable<void> accept() {
    for (;;) asio::co_spawn(io, serve(co_await acceptor.async_accept(use_awaitable)), asio::detached);
  }

  // Ends by an exception when the relay hangs up.
  asio::awaitable<void> serve(tcp::socket socket) {
    constexpr std::string_view no_content = "HTTP/1.1 204 No Content\r\n\r\n";
    boost::beast::flat_buffer buffer;
    buffer.reserve(64 << 10);  // Beast reads no more at a time than the buffer has room for.
    std::string body;
    for (;;) {
      body.clear();
      http::request_parser<http::string_body> parser(std::piecewise_construct,
                                                     std::make_tuple(std::move(body)));
      parser.body_limit(1 << 30);
      co_await http::async_read(socket, buffer, parser, use_awaitable);
      boost::system::error_code released;
      if (held) co_await gate.async_wait(asio::redirect_error(use_awaitable, released));
      co_await asio::async_write(socket, asio::buffer(no_content), use_awaitable);
      body = std::move(parser.get().body());
      count(body, parser.get()[http::field::content_encoding]);
    }
  }

  void count(std::string_view body, std::string_view content_encoding) {
    const auto now = Clock::now();
    const std::scoped_lock lock(mutex);
    try {
      total += count_records(body, content_encoding, scratch);
      arrivals.emplace(total, now);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }

  asio::io_context io{1};
  tcp::acceptor acceptor{io, {asio::ip::address_v4::loopback(), 0}};
  asio::steady_timer gate{io, Clock::time_point::max()};
  bool held = false;
  std::string scratch;

  std::mutex mutex;  // Guards the three below.
  std::uint64_t total = 0;
  std::map<std::uint64_t, Clock::time_point> arrivals;
  std::exception_ptr failure;

  std::jthread thread;
};

CountingUpstream::CountingUpstream(bool held) : server_(std::make_unique<Server>()) {
  server_->held = held;
  asio::co_spawn(server_->io, server_->accept(), asio::detached);
  server_->thread = std::jthread([this] { server_->io.run(); });
}

CountingUpstream::~CountingUpstream() {
  server_->io.stop();
  server_->thread.join();
}

std::string CountingUpstream::url() const {
  return "http://127.0.0.1:" + std::to_string(server_->acceptor.local_endpoint().port());
}

void CountingUpstream::release() {
  asio::post(server_->io, [this] {
    server_->held = false;
    server_->gate.cancel();
  });
}

std::uint64_t CountingUpstream::records() const {
  const std::scoped_lock lock(server_->mutex);
  if (server_->failure) std::rethrow_exception(server_->failure);
  return server_->total;
}

Clock::time_point CountingUpstream::time_of(std::uint64_t records) const {
  const std::scoped_lock lock(server_->mutex);
  return server_->arrivals.lower_bound(records)->second;
}

}  // namespace spillway::bench
