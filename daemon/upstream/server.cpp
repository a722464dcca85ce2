#include "upstream/server.hpp"

#include <sys/resource.h>

#include "upstream/server_request.hpp"
#include "upstream/servers.hpp"

namespace spillway {
namespace {

// If the disk stalls, requests go on with what was read before.
constexpr Millis longest_wait_for_files = 100ms;

std::size_t sockets_for_one_server() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<rlim_t>(limit.rlim_cur / 16, 4, 128);
}

}  // namespace

std::shared_ptr<Upstream> Servers::find(const ConnectionConfig& connection) {
  std::weak_ptr<Server>& known = servers_[connection.name];
  std::shared_ptr<Server> server = known.lock();
  if (!server || !server->serves(connection)) {
    known = server = std::make_shared<Server>(loop_, worker_, connection);
  }
  return server;
}

Server::Server(Loop& loop, Executor& worker, ConnectionConfig connection)
    : loop_(loop),
      worker_(worker),
      connection_(std::move(connection)),
      sockets_(std::make_shared<SocketPool>(loop, sockets_for_one_server())),
      rate_limit_(std::make_shared<RateLimit>(connection_.max_bytes_per_second)),
      files_deadline_(loop, [this] { resume_requests(); }) {
  if (std::ranges::none_of(connection_.urls, &ServerUrl::tls)) {
    tls_.emplace();
    check_tls_at_ = Instant::max();
  }
}

bool Server::serves(const ConnectionConfig& connection) const {
  const auto way = [](const ConnectionConfig& it) {
    return std::tie(it.urls, it.tls, it.proxy, it.max_age, it.max_bytes_per_second);
  };
  return way(connection) == way(connection_);
}

Upstream::Cancel Server::write(Upload upload) {
  const auto request = std::make_shared<ServerRequest>(shared_from_this(), std::move(upload));
  request->start();
  return [&loop = loop_, weak = std::weak_ptr(request)] {
    loop.post([weak] {
      if (const auto running = weak.lock()) running->cancel();
    });
  };
}

void Server::refresh_files(const ConnectionConfig& connection, std::function<void()> done) {
  const Instant now = Clock::now();
  const Secret& secret = connection.token ? connection.token : connection.password;
  const bool secret_is_due = secret.claim_refresh(now);
  const bool tls_is_due = now >= check_tls_at_;
  if (!secret_is_due && !tls_is_due && awaiting_files_.empty()) return done();

  awaiting_files_.push_back(std::move(done));
  if (tls_ && !files_deadline_.is_set()) files_deadline_.set(now + longest_wait_for_files);
  if (tls_is_due) check_tls_at_ = now + connection_.max_age;
  if (secret_is_due || tls_is_due) read_files(secret_is_due ? secret : Secret(), tls_is_due);
}

void Server::read_files(const Secret& secret, bool with_tls) {
  const auto tls = with_tls ? std::optional(tls_.value_or(TlsContext())) : std::nullopt;
  worker_.post([&loop = loop_, weak = weak_from_this(), secret, tls, files = connection_.tls] {
    if (secret) secret.refresh();
    loop.post([weak, renewed = tls ? std::optional(tls->renewed(files)) : std::nullopt] {
      const auto self = weak.lock();
      if (!self) return;
      if (renewed) self->tls_ = renewed;
      if (self->tls_) self->resume_requests();
    });
  });
}

void Server::resume_requests() {
  const auto self = shared_from_this();
  files_deadline_.cancel();
  for (const auto& done : std::exchange(awaiting_files_, {})) done();
}

std::size_t Server::node_in_use() {
  if (Clock::now() >= back_to_first_node_) node_ = 0;
  return node_;
}

// The cure may be a certificate that has been replaced, so the files are looked at again too.
void Server::node_failed(std::size_t node) {
  if (connection_.urls[node].tls) check_tls_at_ = Instant::min();
  node_ = (node + 1) % connection_.urls.size();
  back_to_first_node_ = Clock::now() + connection_.max_age;
}

}  // namespace spillway
