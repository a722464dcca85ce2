#include "admin/client.hpp"

#include <fmt/core.h>
#include <httplib.h>

namespace spillway {
namespace {

std::string host_to_call(const Address& listen) {
  if (listen.is_unix()) return listen.path;
  if (listen.host == "0.0.0.0") return "127.0.0.1";
  return listen.host == "::" ? "::1" : listen.host;
}

AdminResponse send_request(const AdminConfig& admin, httplib::Request& request, Millis timeout) {
  const std::string host = host_to_call(admin.listen);
  httplib::ClientImpl client(host, admin.listen.port);
  if (admin.listen.is_unix()) client.set_address_family(AF_UNIX);
  client.set_url_encode(false);
  client.set_connection_timeout(2s);
  client.set_read_timeout(timeout);

  if (admin.listen.is_unix() || is_loopback(host)) request.set_header("Host", "localhost");
  if (admin.token) request.set_header("Authorization", "Bearer " + admin.token.reveal());
  const httplib::Result result = client.send(request);
  if (result) return {result->status, result->body};
  if (result.error() == httplib::Error::Read || result.error() == httplib::Error::Write) {
    throw NoAnswer(fmt::format("spillway at {} did not answer the call", admin.listen.text()));
  }
  throw NoDaemon(
      fmt::format("no spillway answers at {}. Start it, or give this command the same --config as the daemon",
                  admin.listen.text()));
}

}  // namespace

AdminResponse call_admin(const AdminConfig& admin, const std::string& method, const std::string& target,
                         Millis timeout, std::string_view body) {
  httplib::Request request;
  request.method = method;
  request.path = target;
  request.body = body;
  return send_request(admin, request, timeout);
}

AdminResponse follow_admin(const AdminConfig& admin, const std::string& target,
                           const std::function<void(std::string_view)>& on_piece) {
  AdminResponse response;
  httplib::Request request;
  request.method = "GET";
  request.path = target;
  request.response_handler = [&](const httplib::Response& head) {
    response.status = head.status;
    return true;
  };
  request.content_receiver = [&](const char* data, std::size_t size, auto /*offset*/, auto /*total*/) {
    if (response.status == 200) {
      on_piece({data, size});
    } else {
      response.body.append(data, size);
    }
    return true;
  };
  send_request(admin, request, std::chrono::weeks(1));
  return response;
}

}  // namespace spillway
