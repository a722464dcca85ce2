#pragma once

#include <list>

#include "ingest/listener.hpp"

namespace spillway {

class Acceptor;

// One accepted socket.
class Connection {
 public:
  Connection(Acceptor& acceptor, Descriptor socket);
  Connection(const Connection&) = delete;
  virtual ~Connection() = default;

  bool is_open() const { return socket_.is_open(); }

  // Called again and again while the listener stops. With `overdue`, it must read no more.
  virtual void wind_down(Instant now, bool overdue) = 0;
  virtual bool is_reading() const { return is_open(); }

 protected:
  virtual void on_ready() = 0;
  // Must lower the claim on the memory budget.
  virtual void on_eviction() = 0;

  struct Received {
    std::string_view bytes;  // In a buffer that all connections share.
    bool ended = false;
    bool failed = false;
  };
  Received receive(std::size_t max_bytes);

  // Nothing has come for a moment, and nothing waits to be read.
  bool is_quiet(Instant now) const;
  std::size_t unread_bytes() const;
  Instant last_heard() const { return last_heard_; }

  Watch& socket() { return socket_; }
  void claim_memory(std::size_t bytes) { claim_.set(bytes); }
  // The object lives on until the loop's next turn.
  void close();

 private:
  friend Acceptor;

  Acceptor& acceptor_;
  Watch socket_;
  MemoryBudget::Claim claim_;
  Instant last_heard_ = Clock::now();
  std::list<std::unique_ptr<Connection>>::iterator place_;
};

// A listener for connections: it keeps their number within bounds, and winds them down at a stop.
class Acceptor : public Listener {
 public:
  Acceptor(Commons& commons, BoundSocket socket, const ListenerConfig& config);

  void stop(Instant deadline) override;
  bool is_reading() const override;
  bool is_stopping() const { return deadline_.has_value(); }

 protected:
  virtual std::unique_ptr<Connection> serve(Descriptor socket) = 0;
  virtual void refuse(const Descriptor& socket) = 0;
  // Closes a connection that nobody would miss, if there is one.
  virtual bool make_room() { return false; }
  // Whether the places are taken because senders are made to wait, as the next ones may then be too.
  virtual bool senders_are_waiting() const { return false; }

  template <class Kind, class Visit>
  void for_each_connection(Visit visit) {
    for (auto next = connections_.begin(); next != connections_.end();) visit(static_cast<Kind&>(**next++));
  }
  bool has_connections() const { return !connections_.empty(); }

 private:
  friend Connection;

  void on_ready() override;
  bool has_place() const;
  void turn_away();
  Descriptor accept();
  void admit(Descriptor socket);
  void forget(Connection& connection);
  void wind_down();

  std::list<std::unique_ptr<Connection>> connections_;
  std::list<std::unique_ptr<Connection>> closed_;
  std::optional<Instant> crowded_since_;
  std::optional<Instant> deadline_;
  Throttle crowd_warning_;
  Timer pause_;
  Timer tidy_;
  Timer wind_down_;
};

}  // namespace spillway
