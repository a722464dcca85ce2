#include "upstream/upstream.hpp"

#include "base/gzip.hpp"
#include "upstream/dialect.hpp"
#include "upstream/http_client.hpp"

namespace spillway {
namespace {

bool wants_gzip(Gzip setting, const ServerUrl& server, std::size_t bytes) {
  if (setting != Gzip::automatic) return setting == Gzip::always;
  return bytes > 1024 && !is_loopback(server.host);
}

class HttpUpstream final : public Upstream {
 public:
  Answer write(std::string_view lines, const DatabaseConfig& database) override {
    Adapted adapted = adapt(lines, database, adapted_);
    if (!adapted.impossible.empty()) {
      return {.outcome = Outcome::refused,
              .message = adapted.impossible.front().detail,
              .complaint = {.named = std::move(adapted.impossible)}};
    }

    follow(database.connection);
    for (std::size_t tried = 1;; ++tried) {
      Answer answer = write_to_node(adapted.lines, database);
      if (!answer.may_pass()) return answer;
      client_.reset();  // So that the name is resolved again.
      node_ = (node_ + 1) % connection_.urls.size();
      if (tried == connection_.urls.size()) return answer;
    }
  }

  void rest() override {
    adapted_ = {};
    compressed_ = {};
    if (Clock::now() >= renew_at_) client_.reset();
  }

  void set_last_moment(Instant moment) override { watchdog_.set_last_moment(moment); }

 private:
  // A name may have moved, a certificate been replaced or the first node come back, and nothing would say so.
  void follow(const ConnectionConfig& connection) {
    const bool same_way = connection.urls == connection_.urls && connection.tls == connection_.tls &&
                          connection.proxy == connection_.proxy && connection.max_age == connection_.max_age;
    if (same_way && Clock::now() < renew_at_) return;
    connection_ = connection;
    client_.reset();
    node_ = 0;
  }

  Answer write_to_node(std::string_view lines, const DatabaseConfig& database) {
    const ServerUrl& server = connection_.urls[node_];
    if (!client_) {
      client_.emplace(server, connection_, watchdog_);
      renew_at_ = Clock::now() + connection_.max_age;
    }
    WriteCall call = write_call(database);
    std::string_view body = lines;
    if (wants_gzip(database.write.gzip, server, lines.size())) {
      gzip(lines, compressed_);
      body = compressed_.view();
      call.headers.emplace_back("Content-Encoding", "gzip");
    }

    auto result = client_->post(call, body, database.write.timeout);
    const Response* response = std::get_if<Response>(&result);
    Answer answer = response != nullptr
                        ? interpret(*response, lines, WallClock::now(), database.connection.success_status)
                        : std::get<Answer>(std::move(result));
    redact(answer.message, call);
    for (NamedLine& line : answer.complaint.named) redact(line.detail, call);
    return answer;
  }

  Watchdog watchdog_{HttpClient::max_response_bytes + 1_MiB};  // With room for the head.
  ConnectionConfig connection_;
  std::size_t node_ = 0;
  std::optional<HttpClient> client_;
  Instant renew_at_;
  ByteBuffer adapted_;
  ByteBuffer compressed_;
};

}  // namespace

std::unique_ptr<Upstream> make_http_upstream() {
  return std::make_unique<HttpUpstream>();
}

}  // namespace spillway
