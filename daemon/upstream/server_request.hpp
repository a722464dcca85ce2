#pragma once

#include "base/byte_buffer.hpp"
#include "upstream/exchange.hpp"
#include "upstream/server.hpp"
#include "upstream/write_api.hpp"

namespace spillway {

// Takes one Upload through its steps, on each node in turn until one answers:
//
//     a free slot ─► secrets ─► an idle socket, or connect ─► tunnel ─► TLS ─► send ─► interpret
//
// If the database is missing and may be created, the steps are taken twice more: to create it, and to write
// again.
class ServerRequest : public std::enable_shared_from_this<ServerRequest> {
 public:
  ServerRequest(std::shared_ptr<Server> server, Upload upload);

  void start();
  void cancel();

 private:
  enum class Purpose { write, create_database, write_again };

  void begin(Purpose purpose);
  void try_node(std::size_t node);
  void connect();
  void open_tunnel();
  void start_tls();
  void send();
  Exchange::Request make_request(std::string_view lines, std::shared_ptr<const void> owner);
  void exchange(Exchange::Request request, void (ServerRequest::*next)(Exchange::Result, bool));
  void tunnel_answered(Exchange::Result response, bool reusable);
  void answered(Exchange::Result response, bool reusable);
  void creation_answered(const Response& response);
  // A callback that goes on with `next`, unless the step failed or its socket has been given up.
  ClientSocket::OnStep then(void (ServerRequest::*next)());
  void node_failed(Outcome outcome, std::string_view cause);
  void node_answered(Answer answer);
  void close_socket();
  void finish(Answer answer);

  const ServerUrl& url() const { return server_->connection_.urls[link_.node]; }
  const DatabaseConfig& database() const { return *upload_.database; }

  const std::shared_ptr<Server> server_;
  Upload upload_;  // Its on_answer is null once it has been called.
  std::unique_ptr<SocketPool::Slot> slot_;
  SocketPool::Entry link_;
  Purpose purpose_ = Purpose::write;
  bool socket_was_idle_ = false;
  std::size_t nodes_tried_ = 0;
  std::optional<ServerUrl> proxy_;
  WriteCall call_;
  std::shared_ptr<const ByteBuffer> adapted_;  // The lines as they were sent, if that is not as they came.
  Timer connect_deadline_;
};

}  // namespace spillway
