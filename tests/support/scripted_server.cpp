#include "support/scripted_server.hpp"

#include <poll.h>

#include <atomic>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <thread>

namespace spillway::test {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
namespace ssl = asio::ssl;
using asio::use_awaitable;
using asio::ip::tcp;

std::atomic<std::size_t> connections_so_far{0};

std::optional<ssl::context> tls_context(const UpstreamOptions& options) {
  if (options.cert_file.empty()) return std::nullopt;
  ssl::context context(ssl::context::tls_server);
  context.use_certificate_chain_file(options.cert_file);
  context.use_private_key_file(options.key_file, ssl::context::pem);
  if (!options.client_ca_file.empty()) {
    context.load_verify_file(options.client_ca_file);
    context.set_verify_mode(ssl::verify_peer | ssl::verify_fail_if_no_peer_cert);
  }
  return context;
}

Request to_request(http::request<http::string_body> message, std::size_t connection) {
  Request request{.method = message.method_string(),
                  .target = message.target(),
                  .body = std::move(message.body()),
                  .connection = connection,
                  .time = std::chrono::steady_clock::now()};
  for (const auto& field : message) request.headers[lower_case(field.name_string())] = field.value();
  if (request.header("content-encoding") == "gzip") request.body = gunzip(request.body);
  return request;
}

http::response<http::string_body> to_response(Answer answer) {
  http::response<http::string_body> response;
  response.result(answer.status);
  for (const auto& [name, value] : answer.headers) response.set(name, value);
  response.body() = std::move(answer.body);
  response.prepare_payload();
  return response;
}

asio::awaitable<void> pause_for(std::chrono::milliseconds time) {
  asio::steady_timer timer(co_await asio::this_coro::executor, time);
  co_await timer.async_wait(use_awaitable);
}

bool client_has_gone(int descriptor) {
  pollfd watch{.fd = descriptor, .events = POLLRDHUP};
  return ::poll(&watch, 1, 0) > 0;
}

/// Ends with an exception when the client goes away.
template <typename Stream>
asio::awaitable<void> converse(Stream& stream, const UpstreamOptions& options, const Script& script) {
  const std::size_t connection = ++connections_so_far;
  boost::beast::flat_buffer buffer;
  buffer.reserve(64 * 1024);  // Beast reads no more at a time than the buffer has room for.
  for (;;) {
    http::request_parser<http::string_body> parser;
    parser.body_limit(std::numeric_limits<std::uint64_t>::max());
    co_await http::async_read(stream, buffer, parser, use_awaitable);
    const Request request = to_request(parser.release(), connection);
    if (options.queueing_time) {
      co_await pause_for(options.queueing_time(request));
      if (client_has_gone(stream.lowest_layer().native_handle())) break;
    }
    Answer answer = script(request);
    if (answer.delay.count() > 0) co_await pause_for(answer.delay);
    if (answer.manner == Answer::Manner::reset) break;
    // To hang is to wait for a next request that the client will never send.
    if (answer.manner == Answer::Manner::hang) continue;
    auto response = to_response(std::move(answer));
    co_await http::async_write(stream, response, use_awaitable);
  }
  stream.lowest_layer().set_option(tcp::socket::linger(true, 0));
  stream.lowest_layer().close();
}

}  // namespace

class ScriptedServer::Loop {
 public:
  Loop(const Socket& bound, const UpstreamOptions& options, Script script)
      : options_(options), script_(std::move(script)), tls_(tls_context(options)) {
    tcp::acceptor acceptor(io_, options.address.starts_with('[') ? tcp::v6() : tcp::v4(),
                           ::dup(bound.descriptor()));
    acceptor.listen();
    asio::co_spawn(io_, accept(std::move(acceptor)), asio::detached);
    thread_ = std::jthread([this] { io_.run(); });
  }

  ~Loop() { io_.stop(); }

 private:
  asio::awaitable<void> accept(tcp::acceptor acceptor) {
    for (;;) {
      tcp::socket socket = co_await acceptor.async_accept(use_awaitable);
      asio::co_spawn(io_, serve(std::move(socket)), asio::detached);
    }
  }

  asio::awaitable<void> serve(tcp::socket socket) {
    socket.set_option(tcp::no_delay(true));
    if (!tls_) co_return co_await converse(socket, options_, script_);
    ssl::stream<tcp::socket> stream(std::move(socket), *tls_);
    co_await stream.async_handshake(ssl::stream_base::server, use_awaitable);
    co_await converse(stream, options_, script_);
  }

  UpstreamOptions options_;
  Script script_;
  std::optional<ssl::context> tls_;
  asio::io_context io_;  // Its end closes every socket.
  std::jthread thread_;
};

ScriptedServer::ScriptedServer(const Socket& bound, const UpstreamOptions& options, Script script)
    : loop_(std::make_unique<Loop>(bound, options, std::move(script))) {}

ScriptedServer::~ScriptedServer() = default;

}  // namespace spillway::test
