#pragma once

#include <expected>

#include "upstream/client_socket.hpp"
#include "upstream/rate_limit.hpp"
#include "upstream/response_parser.hpp"

namespace spillway {

// One HTTP request and its response, on a socket that is connected. It reads while it writes, because a
// server may answer before it has taken the whole body.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  struct Request {
    std::string head;
    std::string_view body;
    std::shared_ptr<const void> body_owner;  // Let go of once the body is sent.
    std::size_t max_response_bytes = 0;
    Millis timeout{};  // Counts from the last time that the server took some of the request.
    std::function<void(double)> on_progress = [](double) {};  // See Upload.
  };

  enum class Failure { closed, timed_out, malformed };
  using Result = std::expected<Response, Failure>;
  // `reusable`: whether the socket can take another request.
  using Callback = std::function<void(Result, bool reusable)>;

  Exchange(Loop& loop, std::shared_ptr<ClientSocket> socket, std::shared_ptr<RateLimit> rate_limit,
           Request request, Callback callback);
  void start();

 private:
  void write_next();
  void write(std::size_t bytes);
  void read_next();
  void check_progress();
  void finish(Result result);

  const std::shared_ptr<ClientSocket> socket_;
  const std::shared_ptr<RateLimit> rate_limit_;
  Request request_;
  Callback callback_;  // Null once it has been called.
  const std::size_t size_;

  std::size_t written_ = 0;
  std::size_t turn_bytes_ = 0;  // What is left of the rate limit's turn.
  Timer turn_;

  struct Progress {
    std::int64_t bytes = 0;  // That the other end has acknowledged.
    Instant time;
  };
  Progress latest_;
  std::optional<Progress> first_check_;
  Timer check_;

  ResponseParser parser_;
  std::array<char, 4_KiB> incoming_;
};

}  // namespace spillway
