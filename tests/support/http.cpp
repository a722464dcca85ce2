#include "support/http.hpp"

#include <httplib.h>

#include <csignal>

#include "support/wait.hpp"

namespace spillway::test {
namespace {

httplib::Client client_for(const std::string& server) {
  constexpr std::string_view unix_scheme = "unix://";
  if (!server.starts_with(unix_scheme)) return httplib::Client(server);
  httplib::Client client(server.substr(unix_scheme.size()), 80);
  client.set_address_family(AF_UNIX);
  return client;
}

}  // namespace

Response http_call(const std::string& method, const std::string& server, const std::string& target,
                   const std::string& body, const Headers& headers) {
  std::signal(SIGPIPE, SIG_IGN);  // cpp-httplib sends without MSG_NOSIGNAL.
  httplib::Client client = client_for(server);
  client.set_connection_timeout(patience);
  client.set_read_timeout(patience);
  client.set_write_timeout(patience);
  client.set_url_encode(false);

  httplib::Request request;
  request.method = method;
  request.path = target;
  request.body = body;
  request.headers.insert(headers.begin(), headers.end());
  const httplib::Result result = client.send(request);
  if (!result) return {.body = httplib::to_string(result.error())};

  Response response{.status = result->status, .body = result->body};
  for (const auto& [name, value] : result->headers) response.headers[lower_case(name)] = value;
  return response;
}

std::string url_encode(const std::string& text) {
  return httplib::detail::encode_query_param(text);
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

}  // namespace spillway::test
