#pragma once

#include "ingest/acceptor.hpp"
#include "ingest/http/api.hpp"
#include "ingest/http/receipt.hpp"

namespace spillway {

// One HTTP connection, one request at a time.
class Session final : public Connection {
 public:
  // A body is read into `spare_body` if that is free, which saves making its pages anew.
  Session(Acceptor& listener, Descriptor socket, ByteBuffer& spare_body);

  void wind_down(Instant now, bool overdue) override;
  bool is_reading() const override {
    return is_open() && (state_ == State::idle || state_ == State::reading);
  }

  // Closes the connection if the client has been silent for too long.
  void check_time(Instant now);
  // Whether its place may go to a new client.
  bool is_expendable(Instant now) const;
  // When it last began or finished anything.
  Instant since() const { return since_; }
  using Connection::close;

  void stop_waiting();

 private:
  enum class State { idle, reading, waiting, writing, closing };

  void on_ready() override;
  void on_eviction() override;

  void read();
  void consume(std::string_view bytes);
  void on_head();
  void on_complete();
  void refuse(const Reply& reply);
  void send(const Reply& reply);
  void write();
  void carry_on();
  void enter(State state);

  Acceptor& listener_;
  ByteBuffer& spare_body_;
  State state_ = State::idle;
  Instant since_ = Clock::now();
  std::string unparsed_;
  ByteBuffer body_;
  std::optional<RequestParser> request_;
  Call call_;
  std::shared_ptr<Receipt> receipt_;
  Timer sync_timeout_;
  std::string unsent_;
  bool keep_alive_ = true;
  bool with_body_ = true;
  bool awaits_socket_ = true;
};

}  // namespace spillway
