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

}  // namespace

AdminResponse call_admin(const AdminConfig& admin, const std::string& method, const std::string& target,
                         Millis timeout, std::string body) {
  const std::string host = host_to_call(admin.listen);
  httplib::ClientImpl client(host, admin.listen.port);
  if (admin.listen.is_unix()) client.set_address_family(AF_UNIX);
  client.set_url_encode(false);
  client.set_connection_timeout(2s);
  client.set_read_timeout(timeout);

  httplib::Request request;
  request.method = method;
  request.path = target;
  request.body = std::move(body);
  if (admin.listen.is_unix() || is_loopback(host)) request.set_header("Host", "localhost");
  if (admin.token) request.set_header("Authorization", "Bearer " + admin.token.reveal());
  const httplib::Result result = client.send(request);
  if (result) return {result->status, result->body};
  if (result.error() == httplib::Error::Read || result.error() == httplib::Error::Write) {
    throw std::runtime_error(fmt::format("spillway at {} did not answer the call", admin.listen.text()));
  }
  throw NoDaemon(
      fmt::format("no spillway answers at {}. Start it, or give this command the same --config as the daemon",
                  admin.listen.text()));
}

}  // namespace spillway
