#pragma once

#include <string>
#include <string_view>

#include "e2e/common.hpp"

namespace spillway::test {

inline const std::string write_target = "/write?db=metrics";
inline const std::string sync_target = write_target + "&sync=true";
inline const Headers gzipped{{"Content-Encoding", "gzip"}};

/// The same configuration, listening for HTTP.
Relay over_http(Relay relay);

/// An HTTP listener and the connection `main`, with short timers. `rest` is whole lines of YAML.
std::string with_databases(const std::string& url, const std::string& rest, const std::string& listener = {});

/// One request to the first listener.
Response post(const Daemon& daemon, const std::string& target, const std::string& body,
              const Headers& headers = {});

/// Posts, and requires a 204.
void write(const Daemon& daemon, const std::string& target, const std::string& body,
           const Headers& headers = {});

/// The lines that were sent to the server for one of its databases.
Lines lines_for(const FakeUpstream& upstream, const std::string& database);

/// The decoded value of a query parameter; empty if there is none.
std::string parameter(const Request& request, const std::string& name);

/// Checks that no line was counted or queued, and that the daemon still delivers.
void check_nothing_kept(const Daemon& daemon, const FakeUpstream& upstream, const Headers& headers = {});

/// The head of a POST. `headers` is whole lines.
std::string request_head(const std::string& target, const std::string& headers);
std::string request_text(const std::string& target, const std::string& body);

/// For tests that choose the bytes, or ask now and read the answer later.
class HttpConnection : public Socket {
 public:
  explicit HttpConnection(const std::string& address) : Socket(Socket::connect(address)) {}

  /// The next response; its status is 0 if the connection closed first.
  Response response();

 private:
  bool read_more();

  std::string unread_;
};

}  // namespace spillway::test
