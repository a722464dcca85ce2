#pragma once

#include <map>
#include <string>

namespace spillway::test {

/// Names are in lower case in all that was received.
using Headers = std::map<std::string, std::string>;

struct Response {
  int status = 0;  ///< 0 if there was no answer; `body` then says why.
  std::string body;
  Headers headers;
};

/// One request on a connection of its own. `server` is http://HOST:PORT or unix://PATH, and `target` is
/// sent as it is.
Response http_call(const std::string& method, const std::string& server, const std::string& target,
                   const std::string& body = {}, const Headers& headers = {});

std::string url_encode(const std::string& text);
std::string lower_case(std::string text);

}  // namespace spillway::test
