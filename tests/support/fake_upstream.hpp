#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "support/http.hpp"
#include "support/socket.hpp"
#include "support/text.hpp"

namespace spillway::test {

struct Request {
  std::string method;
  std::string target;  ///< As sent: the path and the query, not decoded.
  Headers headers;
  std::string body;            ///< Inflated, if it came as gzip.
  std::size_t connection = 0;  ///< Requests on one connection have the same number.
  std::chrono::steady_clock::time_point time;

  /// Empty if there is none.
  std::string header(const std::string& lower_case_name) const;
};

struct Answer {
  enum class Manner { reply, hang, reset };

  int status = 204;
  std::string body;
  Headers headers;
  Manner manner = Manner::reply;
  /// What the server keeps. Unless set: the whole body for a 2xx reply, else nothing.
  std::optional<Lines> stored;
  /// How long the reply or reset waits. The lines are stored at once, and other connections go on.
  std::chrono::milliseconds delay{};

  /// Stays silent until the client gives up or the server stops.
  static Answer hang() { return {.manner = Manner::hang}; }
  static Answer reset() { return {.manner = Manner::reset}; }
  static Answer commit_then_hang(const Request& request) {
    return {.manner = Manner::hang, .stored = split_lines(request.body)};
  }
};

/// Runs for one request at a time, on the server's threads. It must not call the server.
using Script = std::function<Answer(const Request&)>;

struct UpstreamOptions {
  /// If false, connections are refused until `start()`.
  bool up = true;
  std::string address = "127.0.0.1:0";
  /// TLS, if both are set.
  std::string cert_file;
  std::string key_file;
  /// If set, clients need a certificate from this authority.
  std::string client_ca_file;
  /// Turn it off for long runs, in which only the script needs to see the data.
  bool record = true;
  /// If set, how long each request waits before the script sees it, so that later ones can overtake it.
  /// A request whose client has gone by then is forgotten.
  std::function<std::chrono::milliseconds(const Request&)> queueing_time;
};

/// An HTTP server that stands in for a database. It answers 204 to everything until told otherwise.
class FakeUpstream {
 public:
  explicit FakeUpstream(UpstreamOptions options = {});
  ~FakeUpstream();

  /// The port is the same after a stop, and so are the script and the records.
  void start();
  void stop();

  std::string authority() const { return port_.authority(); }
  std::string url() const;

  void answer_with(Script script);
  void answer_with(const Answer& always);
  void heal() { answer_with(Answer{}); }

  std::vector<Request> requests() const;
  /// The stored lines in order of arrival, repeats included.
  Lines lines() const;
  /// Each waits for at least `count`, and returns all there are.
  std::vector<Request> wait_for_requests(std::size_t count) const;
  Lines wait_for_lines(std::size_t count) const;

 private:
  Answer handle(const Request& request);

  UpstreamOptions options_;
  Socket port_;
  mutable std::mutex mutex_;
  Script script_;
  std::vector<Request> requests_;
  Lines lines_;
  std::unique_ptr<class ScriptedServer> server_;
};

}  // namespace spillway::test
