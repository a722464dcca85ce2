#pragma once

#include "ingest/acceptor.hpp"
#include "ingest/http/request_sink.hpp"
#include "ingest/http/targets.hpp"

namespace spillway {

// One HTTP connection, one request at a time.
class Session final : public Connection {
 public:
  Session(Acceptor& listener, Descriptor socket);
  ~Session() override;

  void wind_down(Instant now, bool overdue) override;
  bool is_reading() const override { return is_open() && state_ <= State::paused; }

  // Closes the connection if the client has been silent for too long.
  void check_time(Instant now);
  // Whether its place may go to a new client.
  bool is_expendable(Instant now) const;
  // When it last began or finished anything.
  Instant since() const { return since_; }
  using Connection::close;

  void stop_waiting();

 private:
  enum class State {
    idle,
    reading,
    paused,   // Inside a request, for its next turn, for room, or for a worker.
    waiting,  // For the receipt.
    writing,
    closing,
  };

  // What lasts from the first byte of a request to its last. A worker's callback holds it weakly.
  struct Request {
    explicit Request(std::size_t max_body_bytes) : parser(max_body_bytes) {}

    RequestParser parser;
    Call call;  // Becomes a Reply when a write is refused. The rest of its body is then read and dropped.
    std::shared_ptr<RequestSink> sink;
    std::string form;  // The body of a query.
    bool awaits_token = false;
  };

  void on_readable() override;
  void on_written(bool succeeded) override;
  void on_eviction() override;
  bool must_wait() const override { return request_ && request_->sink && request_->sink->must_wait(); }
  void on_room() override { resume(); }
  void on_timer();

  void parse(std::string_view bytes);
  void resume();
  void begin_request();
  void on_head();
  void begin_write(FoundTargets found);
  void on_body(std::string_view piece);
  void on_complete();

  void refuse(const Reply& reply);
  void note_refusal(const Reply& reply);
  void send(const Reply& reply);
  void enter(State state);
  bool is_held_up_by_daemon() const { return state_ == State::paused || state_ == State::waiting; }

  Acceptor& listener_;
  State state_ = State::idle;
  Instant since_ = Clock::now();
  Instant resumed_;
  std::string unparsed_;
  std::shared_ptr<Request> request_;
  std::shared_ptr<Receipt> receipt_;
  Peer sender_;  // Of the latest request.
  Timer timer_;  // Ends a pause, or the wait of a sync write.
  bool keep_alive_ = true;
  bool with_body_ = true;
};

}  // namespace spillway
