#include "upstream/http_client.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include "base/text.hpp"
#include "upstream/proxy.hpp"

namespace spillway {
namespace {

constexpr Millis connect_timeout = 5s;
// With no distance to cover, a larger one would only keep more pages in use, and out of the CPU's cache.
constexpr int loopback_buffer_bytes = 128 << 10;

std::unique_ptr<httplib::ClientImpl> make_tls_client(const ServerUrl& server, const TlsConfig& tls) {
  auto client = std::make_unique<httplib::SSLClient>(server.host, server.port, tls.cert_file, tls.key_file);
  if (!client->is_valid()) throw std::runtime_error("the client certificate and its key cannot be loaded");
  if (!tls.ca_file.empty()) client->set_ca_cert_path(tls.ca_file.c_str());
  SSL_CTX_set_min_proto_version(client->ssl_context(), TLS1_2_VERSION);
  // cpp-httplib's own check would accept a common name that the alternative names contradict.
  X509_VERIFY_PARAM* checks = SSL_CTX_get0_param(client->ssl_context());
  if (X509_VERIFY_PARAM_set1_ip_asc(checks, server.host.c_str()) != 1) {
    X509_VERIFY_PARAM_set1_host(checks, server.host.c_str(), 0);
  }
  return client;
}

Answer failure(httplib::Error error, const httplib::ClientImpl& client) {
  switch (error) {
    case httplib::Error::Connection:
    case httplib::Error::ConnectionTimeout:
      return {Outcome::unavailable, 0, "cannot connect"};
    case httplib::Error::Read:
    case httplib::Error::Write:
    case httplib::Error::Canceled:
      return {Outcome::overloaded, 0, "the connection was closed before an answer came"};
    case httplib::Error::SSLConnection:
      return {Outcome::unavailable, 0, "the TLS handshake failed"};
    case httplib::Error::SSLServerVerification: {
      const long result = static_cast<const httplib::SSLClient&>(client).get_openssl_verify_result();
      return {
          Outcome::unavailable, 0,
          fmt::format("the server's certificate failed verification ({}); see the connection's tls.ca_file",
                      result == X509_V_OK ? "host name mismatch" : X509_verify_cert_error_string(result))};
    }
    default:
      return {Outcome::unavailable, 0, httplib::to_string(error)};
  }
}

}  // namespace

HttpClient::HttpClient(ServerUrl server, const ConnectionConfig& connection, Watchdog& watchdog)
    : server_(std::move(server)), tls_(connection.tls), proxy_(connection.proxy), watchdog_(watchdog) {}

HttpClient::~HttpClient() {
  watchdog_.release_socket();
}

std::variant<Response, Answer> HttpClient::post(const WriteCall& call, std::string_view body,
                                                Millis timeout) {
  const bool reused = client_ && client_->is_socket_open() != 0;
  auto result = exchange(call, body, timeout);
  // The server may have closed the idle connection just as it was used again, which says nothing about it.
  const Answer* failed = std::get_if<Answer>(&result);
  if (failed != nullptr && failed->outcome == Outcome::overloaded && reused && cut_ == Watchdog::Cut::none) {
    return exchange(call, body, timeout);
  }
  return result;
}

void HttpClient::open() {
  const std::optional<ServerUrl> proxy = proxy_for(server_, proxy_);
  client_ = server_.tls ? make_tls_client(server_, tls_)
                        : std::make_unique<httplib::ClientImpl>(server_.host, server_.port);
  client_->set_keep_alive(true);
  client_->set_tcp_nodelay(true);
  client_->set_url_encode(false);
  client_->set_decompress(false);
  client_->set_connection_timeout(connect_timeout);
  client_->set_socket_options([this, is_near = !proxy && is_loopback(server_.host)](int socket) {
    watchdog_.guard(socket);
    if (is_near) set_socket_option(socket, SOL_SOCKET, SO_SNDBUF, loopback_buffer_bytes);
  });
  if (proxy) client_->set_proxy(proxy->host, proxy->port);
  has_proxy_password_ = proxy && !proxy->user.empty();
  if (has_proxy_password_) client_->set_proxy_basic_auth(proxy->user, proxy->password);
}

std::variant<Response, Answer> HttpClient::exchange(const WriteCall& call, std::string_view body,
                                                    Millis timeout) {
  try {
    if (!client_) open();
  } catch (const std::runtime_error& error) {
    return Answer{Outcome::misconfigured, 0, error.what()};
  }
  // The watchdog acts first, and knows that it was a timeout.
  const Millis longest_wait = std::min<Millis>(timeout + 1s, 24h);
  client_->set_read_timeout(longest_wait);
  client_->set_write_timeout(longest_wait);

  Response response;
  httplib::Request request;
  request.method = "POST";
  request.path = server_.path + call.target;
  request.headers.insert(call.headers.begin(), call.headers.end());
  if (!request.has_header("Host") && contains(server_.host, ":")) {
    request.set_header("Host", server_.authority());
  }
  // Else cpp-httplib would send the proxy's password through the tunnel too.
  if (server_.tls && has_proxy_password_) request.set_header("Proxy-Authorization", "none");
  // Post() would copy the body twice.
  request.content_length_ = body.size();
  request.content_provider_ = [body](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
    return sink.write(&body[offset], length);
  };
  request.content_receiver = [&](const char* data, std::size_t size, std::uint64_t, std::uint64_t) {
    response.body.append(data, size);
    return response.body.size() < max_response_bytes;
  };

  httplib::Response reply;
  auto error = httplib::Error::Success;
  watchdog_.start(Clock::now() + timeout);
  const bool complete = client_->send(request, reply, error);
  cut_ = watchdog_.stop();
  if (client_->is_socket_open() == 0) watchdog_.release_socket();

  if (complete || response.body.size() >= max_response_bytes) {
    response.status = reply.status;
    response.retry_after = reply.get_header_value("Retry-After");
    return response;
  }
  Answer answer = failure(error, *client_);
  if (cut_ == Watchdog::Cut::out_of_time) {
    answer.message = fmt::format("no answer within {} ms", timeout.count());
  } else if (cut_ == Watchdog::Cut::answer_too_large) {
    answer = {Outcome::unavailable, 0, "the answer is far too large"};
  }
  answer.message = fmt::format("{}: {}", server_.text(), answer.message);
  return answer;
}

}  // namespace spillway
