#include "admin/server.hpp"

#include <fmt/format.h>
#include <httplib.h>

#include "admin/actions.hpp"
#include "admin/call_threads.hpp"
#include "admin/observer.hpp"
#include "admin/page.hpp"
#include "admin/places.hpp"
#include "admin/purge.hpp"
#include "admin/sending.hpp"
#include "admin/watching.hpp"
#include "base/authorization.hpp"
#include "base/posix.hpp"
#include "base/socket_file.hpp"
#include "base/text.hpp"

namespace spillway {
namespace {

using httplib::Request;
using httplib::Response;

// cpp-httplib holds a thread for each connection, so slow calls and silent clients must leave some free.
constexpr int max_actions = 3;
constexpr int max_tops = 2;
constexpr int max_taps = 3;
constexpr std::size_t max_threads = max_actions + max_tops + max_taps + 2;
constexpr Millis client_time = 1s;
// The library would compress text/plain for a browser, and so hold lines back.
constexpr const char* lines_type = "application/vnd.influx.line-protocol; charset=utf-8";

void answer(Response& response, const AdminReply& reply) {
  response.status = reply.status;
  response.set_content(reply.json + '\n', "application/json");
}

void answer_probe(Response& response, const std::string& trouble) {
  response.status = trouble.empty() ? 200 : 503;
  response.set_content((trouble.empty() ? "ok" : trouble) + '\n', "text/plain");
}

std::vector<std::string> patterns_in(const Request& request) {
  const std::string pattern = request.get_param_value("match");
  if (pattern.empty() && request.has_param("match")) throw RefusedCall(400, "match is empty");
  return pattern.empty() ? std::vector<std::string>() : std::vector{pattern};
}

std::chrono::seconds seconds_in(const Request& request) {
  if (!request.has_param("seconds")) return usual_top_duration;
  const std::chrono::seconds duration(to_integer<int>(request.get_param_value("seconds")).value_or(0));
  if (duration >= 1s && duration <= max_top_duration) return duration;
  throw RefusedCall(400,
                    fmt::format("seconds must be a whole number from 1 to {}", max_top_duration.count()));
}

// A slip of the pen must not start a real one.
bool is_dry_run(const Request& request) {
  return request.has_param("dry_run") && request.get_param_value("dry_run") != "false";
}

// A web page can make a browser call loopback, but not without its own name in Host or Origin.
bool is_local(const Request& request) {
  const std::string host = request.get_header_value("Host");
  const std::size_t port = host.ends_with(']') ? std::string::npos : host.rfind(':');
  return is_loopback(request.remote_addr) && is_loopback(host.substr(0, port)) &&
         !request.has_header("Origin");
}

// Browsers offer Brotli, which cpp-httplib runs at its highest level, far slower than its gzip. It has no
// setting for that, but it reads this header only after the handler, and its request is not really const.
void forgo_brotli(const Request& request) {
  const bool takes_gzip = contains(request.get_header_value("Accept-Encoding"), "gzip");
  httplib::Headers& headers = const_cast<Request&>(request).headers;
  headers.erase("Accept-Encoding");
  if (takes_gzip) headers.emplace("Accept-Encoding", "gzip");
}

}  // namespace

class AdminServer::Server {
 public:
  Server(const Address& listen, Daemon daemon) : address_(listen), daemon_(std::move(daemon)) {
    http_.new_task_queue = [] { return new CallThreads(max_threads); };
    http_.set_keep_alive_max_count(1);
    http_.set_keep_alive_timeout(std::chrono::seconds(1).count());
    http_.set_read_timeout(client_time);
    http_.set_write_timeout(client_time);
    http_.set_tcp_nodelay(!listen.is_unix());
    http_.set_default_headers({browser_headers.begin(), browser_headers.end()});
    // Answering before routing leaves any body unread, and lets a POST come without a Content-Length.
    http_.set_pre_routing_handler([this](const Request& request, Response& response) {
      forgo_brotli(request);
      if (has_wanted_body(request)) return httplib::Server::HandlerResponse::Unhandled;
      handle(request, response);
      return httplib::Server::HandlerResponse::Handled;
    });
    http_.set_payload_max_length(max_piece_bytes);
    http_.Post("/send", [this](const Request& request, Response& response) { handle(request, response); });
    bind();
  }

  ~Server() {
    stop();
    thread_.join();
  }

  void stop() {
    if (closing_.exchange(true)) return;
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
    const std::jthread observing = observer_.keep_observing();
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

  struct Endpoint {
    std::string_view method;
    std::string_view path;
    void (Server::*serve)(const Request&, Response&);
    // If set, it is for trusted callers, and each call takes one of these places until it has been answered.
    Places Server::* places = nullptr;
  };

  static std::span<const Endpoint> endpoints() {
    static constexpr auto table = std::to_array<Endpoint>({
        {"GET", "/", &Server::page},
        {"GET", "/stats", &Server::stats},
        {"GET", "/metrics", &Server::metrics},
        {"GET", "/healthz", &Server::healthz},
        {"GET", "/readyz", &Server::readyz},
        {"GET", "/top", &Server::top, &Server::tops_},
        {"GET", "/tap", &Server::tap, &Server::taps_},
        {"POST", "/flush", &Server::flush, &Server::actions_},
        {"POST", "/replay", &Server::replay, &Server::actions_},
        {"POST", "/reload", &Server::reload, &Server::actions_},
        {"POST", "/send", &Server::send, &Server::actions_},
        {"POST", "/purge", &Server::purge, &Server::actions_},
    });
    return table;
  }

  static const Endpoint& endpoint_for(const Request& request) {
    const std::string path = page_file_at(request.path) ? "/" : request.path;
    const auto endpoint = std::ranges::find(endpoints(), path, &Endpoint::path);
    if (endpoint == endpoints().end()) {
      std::vector<std::string_view> paths(endpoints().size());
      std::ranges::transform(endpoints(), paths.begin(), &Endpoint::path);
      throw RefusedCall(404, fmt::format("try one of {}", fmt::join(paths, ", ")));
    }
    if (endpoint->method != (request.method == "HEAD" ? "GET" : request.method)) {
      throw RefusedCall(405, fmt::format("use {}", endpoint->method));
    }
    return *endpoint;
  }

  void handle(const Request& request, Response& response) try {
    const Endpoint& endpoint = endpoint_for(request);
    Places::Place place;
    if (endpoint.places != nullptr) {
      if (!is_trusted(request)) throw RefusedCall(403, "only for local callers, or with the admin token");
      place = (this->*endpoint.places).take();
      if (!place) throw RefusedCall(429, "too many calls of this kind are under way");
    }
    response.status = 200;
    (this->*endpoint.serve)(request, response);
    // A streamed body is written after this returns. The response keeps its releaser until that is over.
    response.content_provider_resource_releaser_ = [place](bool /*succeeded*/) {};
  } catch (const RefusedCall& refusal) {
    answer(response, AdminReply::error(refusal.status, refusal.what()));
  }

  // One, or its replicas.
  std::vector<std::shared_ptr<Database>> databases_named_in(const Request& request) const {
    const std::string name = request.get_param_value("database");
    std::vector<std::shared_ptr<Database>> databases = daemon_.databases();
    std::erase_if(databases, [&](const auto& database) { return !database->config()->answers_to(name); });
    if (databases.empty()) throw RefusedCall(404, fmt::format("there is no database named \"{}\"", name));
    return databases;
  }

  void page(const Request& request, Response& response) {
    const auto [type, content] = page_file_at(request.path).value();
    response.set_content(std::string(content), std::string(type));
  }

  void stats(const Request& request, Response& response) {
    Snapshot snapshot = observer_.snapshot();
    if (request.has_param("database")) {
      const auto wanted = databases_named_in(request);
      std::erase_if(snapshot.databases, [&](const auto& database) {
        return std::ranges::count(wanted, database.first, &Database::name) == 0;
      });
    }
    response.set_content(stats_json(snapshot, is_trusted(request)), "application/json");
  }

  void metrics(const Request& /*request*/, Response& response) {
    response.set_content(prometheus_text(daemon_.snapshot()), "text/plain; version=0.0.4; charset=utf-8");
  }

  void healthz(const Request& /*request*/, Response& response) {
    const std::string_view stuck = daemon_.stuck_loop();
    answer_probe(response, stuck.empty() ? "" : fmt::format("the {} loop has stopped turning", stuck));
  }

  void readyz(const Request& /*request*/, Response& response) {
    answer_probe(response, daemon_.is_ready() ? "" : "stopping");
  }

  void top(const Request& request, Response& response) {
    answer(response, top_measurements(*daemon_.watchers, seconds_in(request), closing_));
  }

  void tap(const Request& request, Response& response) {
    const auto call = std::make_shared<TapCall>(*daemon_.watchers, patterns_in(request));
    response.set_chunked_content_provider(lines_type, [this, call](std::size_t /*offset*/, auto& client) {
      call->write_to(client, client_time, closing_);
      return true;
    });
  }

  void flush(const Request& request, Response& response) {
    const auto databases = request.has_param("database") ? databases_named_in(request) : daemon_.databases();
    answer(response, flush_databases(databases, closing_));
  }

  void replay(const Request& request, Response& response) {
    const ReplayOptions options{patterns_in(request), daemon_.edits(), is_dry_run(request)};
    answer(response, replay_dead_letters(databases_named_in(request), options));
  }

  // It waits even if this server is closing, since the reload itself may have moved the endpoint.
  void reload(const Request& /*request*/, Response& response) {
    if (const auto refusal = future_of<std::optional<std::string>>(daemon_.reload).get()) {
      throw RefusedCall(409, *refusal);
    }
    answer(response, {.json = R"({"reloaded":true})"});
  }

  void send(const Request& request, Response& response) {
    const Piece piece = piece_in(request);
    const auto load = [&](const PieceOutcome::Caller& caller) { daemon_.load(piece, caller); };
    answer(response, reply_for(future_of<PieceOutcome>(load).get()));
  }

  void purge(const Request& request, Response& response) {
    const auto databases = databases_named_in(request);
    answer(response, is_dry_run(request) ? preview_purge(databases) : purge_databases(databases, closing_));
  }

  Address address_;
  const Daemon daemon_;
  Observer observer_{daemon_.snapshot};
  std::mutex mutex_;  // Guards token_.
  Secret token_;
  Places actions_{max_actions};
  Places tops_{max_tops};
  Places taps_{max_taps};
  std::atomic<bool> closing_ = false;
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
