#pragma once

#include <variant>

#include "config/config.hpp"
#include "upstream/interpret.hpp"
#include "upstream/watchdog.hpp"
#include "upstream/write_api.hpp"

namespace httplib {
class ClientImpl;
}

namespace spillway {

// One kept-alive connection to one server, made when it is first needed.
class HttpClient {
 public:
  HttpClient(ServerUrl server, const ConnectionConfig& connection, Watchdog& watchdog);
  ~HttpClient();

  // An Answer stands in for the response when none came.
  std::variant<Response, Answer> post(const WriteCall& call, std::string_view body, Millis timeout);

  // Answers larger than this are cut short, and their connection is closed.
  static constexpr std::size_t max_response_bytes = 8_MiB;

 private:
  void open();
  std::variant<Response, Answer> exchange(const WriteCall& call, std::string_view body, Millis timeout);

  ServerUrl server_;
  TlsConfig tls_;
  ProxyConfig proxy_;
  Watchdog& watchdog_;
  std::unique_ptr<httplib::ClientImpl> client_;
  bool has_proxy_password_ = false;
  Watchdog::Cut cut_ = Watchdog::Cut::none;
};

}  // namespace spillway
