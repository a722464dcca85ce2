#pragma once

#include <list>

#include "ingest/listener.hpp"
#include "net/byte_stream.hpp"
#include "net/peer.hpp"

namespace spillway {

class Acceptor;

// One accepted socket.
class Connection : public ByteStream::Observer {
 public:
  Connection(Acceptor& acceptor, Descriptor socket);
  Connection(const Connection&) = delete;
  ~Connection() override { stream_->close(); }

  bool is_open() const { return stream_->is_open(); }

  // Called again and again while the listener stops. With `overdue`, it must read no more.
  virtual void wind_down(Instant now, bool overdue) = 0;
  virtual bool is_reading() const { return is_open(); }

 protected:
  // Must lower the claim on the memory budget.
  virtual void on_eviction() = 0;

  // Whether its lines have no room for now.
  virtual bool must_wait() const = 0;
  // Joins the line of waiting connections. When its turn has come and it need not wait, on_room() is called.
  void wait_for_room();
  virtual void on_room() = 0;

  // The bytes are in a buffer that all connections share.
  ByteStream::Received receive(std::size_t max_bytes);

  // Nothing has come for a moment, and nothing waits to be read.
  bool is_quiet(Instant now) const;
  Instant last_heard() const { return last_heard_; }

  ByteStream& stream() const { return *stream_; }
  const Peer& peer() const { return peer_; }
  void claim_memory(std::size_t bytes) { claim_.set(bytes); }
  // The object lives on until the loop's next turn.
  void close();

 private:
  friend Acceptor;

  void on_handshake_progress(std::size_t memory) final;
  void on_handshake_failed(const std::string& cause) final;
  void report_failed_handshake(const std::string& cause);
  void evict();

  Acceptor& acceptor_;
  const Peer peer_;  // A socket forgets it at a reset.
  std::shared_ptr<ByteStream> stream_;
  MemoryBudget::Claim claim_;
  Instant last_heard_ = Clock::now();
  bool has_received_ = false;
  std::list<std::unique_ptr<Connection>>::iterator place_;
  boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>
      place_in_line_;
};

// A listener for connections: it keeps their number within bounds, and winds them down at a stop.
class Acceptor : public Listener {
 public:
  Acceptor(IngestContext& context, BoundSocket socket, const ListenerConfig& config);

  void resume() override;
  void stop(Instant deadline) override;
  bool is_reading() const override;
  bool is_stopping() const { return deadline_.has_value(); }

 protected:
  virtual std::unique_ptr<Connection> serve(Descriptor socket) = 0;
  virtual void refuse(const Descriptor& socket) = 0;
  // Closes a connection that nobody would miss, if there is one.
  virtual bool make_room() { return false; }
  // Spares asking each of many waiting connections.
  virtual bool everyone_must_wait() const { return false; }

  template <class Kind, class Visit>
  void for_each_connection(Visit visit) {
    for (auto next = connections_.begin(); next != connections_.end();) visit(static_cast<Kind&>(**next++));
  }
  bool has_connections() const { return !connections_.empty(); }

 private:
  friend Connection;
  using WaitingLine =
      boost::intrusive::list<Connection, boost::intrusive::constant_time_size<false>,
                             boost::intrusive::member_hook<Connection, decltype(Connection::place_in_line_),
                                                           &Connection::place_in_line_>>;

  void on_ready() override;
  bool has_place() const;
  bool drop_stalled_handshake();
  void turn_away();
  Descriptor accept();
  void admit(Descriptor socket);
  void forget(Connection& connection);
  void wind_down();

  std::list<std::unique_ptr<Connection>> connections_;
  std::list<std::unique_ptr<Connection>> closed_;
  WaitingLine waiting_;
  std::optional<Instant> crowded_since_;
  std::optional<Instant> deadline_;
  Throttle crowd_warning_;
  Timer pause_;
  Timer tidy_;
  Timer wind_down_;
};

}  // namespace spillway
