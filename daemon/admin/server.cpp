#include "admin/server.hpp"

#include <httplib.h>

#include "admin/call_threads.hpp"
#include "admin/calls.hpp"
#include "admin/page.hpp"
#include "admin/sending.hpp"
#include "base/authorization.hpp"
#include "base/posix.hpp"
#include "base/socket_file.hpp"
#include "base/text.hpp"

namespace spillway {
namespace {

using httplib::Request;
using httplib::Response;

// cpp-httplib holds a thread for each connection, so slow calls and silent clients must leave some free.
constexpr std::size_t max_threads = Calls::max_actions + Calls::max_tops + Calls::max_taps + 2;

// A web page can make a browser call loopback, but not without the browser saying so. A link that the
// operator follows is the operator's own call.
bool comes_from_another_site(const Request& request) {
  const bool is_embedded = request.get_header_value("Sec-Fetch-Site").ends_with("-site") &&
                           request.get_header_value("Sec-Fetch-Dest") != "document";
  return is_embedded || request.has_header("Origin");
}

bool comes_through_proxy(const Request& request) {
  return request.has_header("Forwarded") || request.has_header("X-Forwarded-For") ||
         request.has_header("X-Real-IP");
}

// A site whose name resolves to loopback still has that name in Host.
bool is_local(const Request& request) {
  const std::string host = request.get_header_value("Host");
  const std::size_t port = host.ends_with(']') ? std::string::npos : host.rfind(':');
  return is_loopback(request.remote_addr) && is_loopback(host.substr(0, port)) &&
         !comes_from_another_site(request) && !comes_through_proxy(request);
}

// Browsers offer Brotli, which cpp-httplib runs at its highest level, far slower than its gzip. It has no
// setting for that, but it reads this header only after the handler, and its request is not really const.
void forgo_brotli(const Request& request) {
  const bool takes_gzip = request.get_header_value("Accept-Encoding").contains("gzip");
  httplib::Headers& headers = const_cast<Request&>(request).headers;
  headers.erase("Accept-Encoding");
  if (takes_gzip) headers.emplace("Accept-Encoding", "gzip");
}

}  // namespace

class AdminServer::Server {
 public:
  Server(const Address& listen, Daemon daemon)
      : address_(listen), calls_(std::move(daemon), std::bind_front(&Server::is_trusted, this)) {
    http_.new_task_queue = [] { return new CallThreads(max_threads); };
    http_.set_keep_alive_max_count(1);
    http_.set_keep_alive_timeout(std::chrono::seconds(1).count());
    http_.set_read_timeout(Calls::client_time);
    http_.set_write_timeout(Calls::client_time);
    http_.set_tcp_nodelay(!listen.is_unix());
    http_.set_default_headers({browser_headers.begin(), browser_headers.end()});
    // Answering before routing leaves any body unread, and lets a POST come without a Content-Length.
    http_.set_pre_routing_handler([this](const Request& request, Response& response) {
      forgo_brotli(request);
      if (has_wanted_body(request)) return httplib::Server::HandlerResponse::Unhandled;
      calls_.handle(request, response);
      return httplib::Server::HandlerResponse::Handled;
    });
    http_.set_payload_max_length(max_piece_bytes);
    http_.Post("/send",
               [this](const Request& request, Response& response) { calls_.handle(request, response); });
    bind();
  }

  ~Server() {
    stop();
    thread_.join();
  }

  void stop() {
    if (!calls_.close()) return;
    if (!thread_.joinable()) start();  // Only its own loop closes the socket.
    while (!http_.is_running() && !ended_) std::this_thread::yield();
    http_.stop();
    file_.reset();
  }

  bool has_ended() const { return ended_; }

  void start() {
    thread_ = std::thread([this] {
      serve();
      ended_ = true;
    });
  }

  void set_token(Secret token) {
    const std::scoped_lock lock(mutex_);
    token_ = std::move(token);
  }

  const Address& address() const { return address_; }

 private:
  void serve() {
    const std::jthread observing = calls_.observer().keep_observing();
    http_.listen_after_bind();
  }

  void bind() {
    int listening = -1;
    http_.set_socket_options([&listening, is_unix = address_.is_unix()](int socket) {
      // Instead of the library's SO_REUSEPORT, which lets two daemons share a port.
      set_socket_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
      if (is_unix) SocketFile::keep_private(socket);
      listening = socket;
    });
    bool bound = false;
    if (address_.is_unix()) {
      clear_socket_path(address_.path);
      bound = http_.set_address_family(AF_UNIX).bind_to_port(address_.path, 1);
    } else if (address_.port != 0) {
      bound = http_.bind_to_port(address_.host, address_.port);
    } else if (const int port = http_.bind_to_any_port(address_.host); port > 0) {
      bound = true;
      address_.port = static_cast<std::uint16_t>(port);
    }
    if (!bound) throw_errno("cannot open the admin endpoint on", address_.text());
    ::listen(listening, SOMAXCONN);  // The library's backlog is 5.
    if (address_.is_unix()) file_.emplace(address_.path).allow(0660, std::nullopt);
  }

  bool is_trusted(const Request& request) {
    if (address_.is_unix() || is_local(request)) return true;
    std::unique_lock lock(mutex_);
    const Secret token = token_;
    lock.unlock();  // A reload takes it on the ingest loop, and the token may be in a file.
    return carries_token(request.get_header_value("Authorization"), token.reveal());
  }

  bool has_wanted_body(const Request& request) {
    return request.method == "POST" && request.path == "/send" && is_trusted(request);
  }

  Address address_;
  Calls calls_;
  std::mutex mutex_;  // Guards token_.
  Secret token_;
  std::atomic<bool> ended_ = false;
  std::optional<SocketFile> file_;
  httplib::Server http_;
  std::thread thread_;
};

AdminServer::AdminServer(const Address& listen, Daemon daemon)
    : server_(std::make_unique<Server>(listen, std::move(daemon))) {}
AdminServer::~AdminServer() = default;

void AdminServer::set_token(Secret token) {
  server_->set_token(std::move(token));
}
void AdminServer::start() {
  server_->start();
}
void AdminServer::stop() {
  server_->stop();
}
bool AdminServer::has_ended() const {
  return server_->has_ended();
}
const Address& AdminServer::address() const {
  return server_->address();
}

}  // namespace spillway
