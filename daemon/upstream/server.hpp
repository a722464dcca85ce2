#pragma once

#include "net/tls_context.hpp"
#include "upstream/rate_limit.hpp"
#include "upstream/return_watch.hpp"
#include "upstream/socket_pool.hpp"
#include "upstream/upstream.hpp"

namespace spillway {

// What the databases of one connection share: its sockets, its certificates, its rate limit, and which of its
// nodes is in use. For the sender loop.
class Server final : public Upstream, public std::enable_shared_from_this<Server> {
 public:
  Server(Loop& loop, Executor& worker, ConnectionConfig connection);

  // Whether it also serves these settings, which may differ in all that each request carries itself.
  bool serves(const ConnectionConfig& connection) const;

  Cancel write(Upload upload) override;

 private:
  friend class ServerRequest;

  // Has a worker read the files of secrets and certificates if that is due, and then calls back.
  void refresh_files(const ConnectionConfig& connection, std::function<void()> done);
  void read_files(const Secret& secret, bool with_tls);
  void resume_requests();
  std::size_t node_in_use();
  void node_failed(std::size_t node);

  Loop& loop_;
  Executor& worker_;
  const ConnectionConfig connection_;
  const std::shared_ptr<SocketPool> sockets_;
  const std::shared_ptr<RateLimit> rate_limit_;
  const std::shared_ptr<ReturnWatch> return_watch_ = std::make_shared<ReturnWatch>(loop_);

  std::size_t node_ = 0;
  Instant back_to_first_node_;

  std::optional<TlsContext> tls_;  // Once its files have been read.
  Instant check_tls_at_;
  std::vector<std::function<void()>> awaiting_files_;
  Timer files_deadline_;
};

}  // namespace spillway
