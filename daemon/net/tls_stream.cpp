#include <fmt/core.h>

#include <boost/asio/post.hpp>
#include <boost/asio/ssl/context.hpp>

#include "base/units.hpp"
#include "net/accepted_socket.hpp"
#include "net/byte_stream.hpp"

namespace spillway {
namespace {

constexpr std::chrono::seconds handshake_time = 10s;
// OpenSSL's buffers and keys, apart from the messages that it has been sent.
constexpr std::size_t handshake_bytes = 48_KiB;

std::string why_handshake_failed(const SSL* session) {
  if (const long verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
    return fmt::format("its certificate failed verification ({}); see the listener's tls.client_ca_file",
                       X509_verify_cert_error_string(verdict));
  }
  const unsigned long error = ERR_peek_error();
  switch (ERR_GET_REASON(error)) {
    case 0:
    case SSL_R_UNEXPECTED_EOF_WHILE_READING:
      return "it closed the connection; perhaps it does not trust the listener's certificate";
    case SSL_R_HTTP_REQUEST:
      return "it sent plain HTTP to a TLS port; its URL must start with https://";
    case SSL_R_WRONG_VERSION_NUMBER:
    case SSL_R_PACKET_LENGTH_TOO_LONG:
      return "what it sent is not TLS";
    case SSL_R_UNSUPPORTED_PROTOCOL:
      return "it offers nothing as new as TLS 1.2";
    case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE:
      return "it showed no certificate, and the listener's tls.client_ca_file demands one";
    default:
      const char* reason = ERR_reason_error_string(error);
      return reason != nullptr ? reason : "OpenSSL gives no reason";
  }
}

// OpenSSL works on the socket itself. Asio's ssl::stream would copy every byte once more, and keep four
// buffers for each idle connection.
class TlsStream final : public ByteStream, public std::enable_shared_from_this<TlsStream> {
 public:
  TlsStream(Loop& loop, Descriptor socket, const TlsContext& tls, Observer& observer)
      : socket_(adopt_socket(loop, std::move(socket))),
        session_(SSL_new(tls.context->native_handle()), &SSL_free),
        observer_(observer),
        deadline_(loop, [this] {
          observer_.on_handshake_failed(fmt::format("it did not finish within {} s", handshake_time.count()));
        }) {
    if (!session_ || SSL_set_fd(session(), socket_.native_handle()) != 1) throw std::bad_alloc();
    SSL_set_accept_state(session());
    SSL_set_read_ahead(session(), 1);
    SSL_set_mode(session(), SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE |
                                SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    deadline_.set(Clock::now() + handshake_time);
  }

  void await_readable() override {
    if (std::exchange(awaits_input_, true)) return;
    after(reading_needs_, &TlsStream::on_input);
  }

  // One record holds 16 KiB at most, so it takes many to fill a buffer.
  Received read(std::span<char> into) override {
    if (phase_ != Phase::open) return {{}, phase_ == Phase::ended, phase_ == Phase::failed};
    std::size_t filled = 0;
    reading_needs_ = Need::nothing;
    ERR_clear_error();
    for (std::size_t count = 0; filled < into.size(); filled += count) {
      if (SSL_read_ex(session(), into.data() + filled, into.size() - filled, &count) == 1) continue;
      const int error = SSL_get_error(session(), 0);
      reading_needs_ = need_after(error);
      // Only the sender's own goodbye proves that nobody has cut the stream short.
      if (reading_needs_ == Need::nothing) {
        phase_ = error == SSL_ERROR_ZERO_RETURN ? Phase::ended : Phase::failed;
      }
      break;
    }
    return {{into.data(), filled}};
  }

  std::size_t unread_bytes() const override {
    Error ignored;
    const std::size_t in_socket = socket_.available(ignored);
    if (in_socket == 0 && reading_needs_ != Need::nothing) return 0;  // Part of a record is of no use yet.
    return in_socket + (SSL_has_pending(session()) == 1 ? SSL3_RT_MAX_PACKET_SIZE : 0);
  }

  void write(std::string bytes) override {
    if (unwritten_.empty()) after(Need::nothing, &TlsStream::write_more);
    unwritten_ += bytes;
  }

  void end_output() override {
    say_goodbye();
    ::shutdown(socket_.native_handle(), SHUT_WR);
  }

  bool is_open() const override { return socket_.is_open(); }
  bool is_in_handshake() const override { return phase_ == Phase::handshake; }

  void close() override {
    if (!is_open()) return;
    deadline_.cancel();
    say_goodbye();
    Error ignored;
    std::ignore = socket_.close(ignored);
  }

 private:
  using Error = boost::system::error_code;
  enum class Phase { handshake, open, ended, failed };
  // What a call to OpenSSL must wait for. The socket does not show the input that OpenSSL has already taken,
  // so it is only waited for once OpenSSL has asked.
  enum class Need { nothing, input, room };

  static Need need_after(int error) {
    if (error == SSL_ERROR_WANT_READ) return Need::input;
    return error == SSL_ERROR_WANT_WRITE ? Need::room : Need::nothing;
  }

  SSL* session() const { return session_.get(); }

  void after(Need need, void (TlsStream::*step)()) {
    const auto go_on = [self = shared_from_this(), step](Error /*error*/ = {}) {
      if (self->is_open()) std::invoke(step, *self);
    };
    if (need == Need::nothing) return boost::asio::post(socket_.get_executor(), go_on);
    socket_.async_wait(need == Need::input ? AcceptedSocket::wait_read : AcceptedSocket::wait_write, go_on);
  }

  void on_input() {
    awaits_input_ = false;
    if (phase_ == Phase::handshake) return shake_hands();
    observer_.on_readable();
  }

  void shake_hands() {
    ERR_clear_error();
    const int error = SSL_get_error(session(), SSL_do_handshake(session()));
    const std::size_t received = BIO_number_read(SSL_get_rbio(session()));
    reading_needs_ = need_after(error);
    if (error == SSL_ERROR_NONE) {
      phase_ = Phase::open;
      deadline_.cancel();
    } else if (reading_needs_ == Need::nothing) {
      phase_ = Phase::failed;
      // A load balancer's probe connects and leaves without a word.
      return received == 0 ? observer_.on_readable()
                           : observer_.on_handshake_failed(why_handshake_failed(session()));
    }
    await_readable();
    observer_.on_handshake_progress(is_in_handshake() ? handshake_bytes + received : 0);
  }

  void write_more() {
    ERR_clear_error();
    for (std::size_t count = 0; !unwritten_.empty() && phase_ != Phase::failed; unwritten_.erase(0, count)) {
      if (SSL_write_ex(session(), unwritten_.data(), unwritten_.size(), &count) == 1) continue;
      const Need need = need_after(SSL_get_error(session(), 0));
      if (need != Need::nothing) return after(need, &TlsStream::write_more);
      phase_ = Phase::failed;
    }
    std::string().swap(unwritten_);
    observer_.on_written(phase_ != Phase::failed);
  }

  void say_goodbye() {
    const bool is_sound = phase_ == Phase::open || phase_ == Phase::ended;
    if (is_sound && (SSL_get_shutdown(session()) & SSL_SENT_SHUTDOWN) == 0) SSL_shutdown(session());
  }

  AcceptedSocket socket_;
  const std::unique_ptr<SSL, decltype(&SSL_free)> session_;
  Observer& observer_;
  Timer deadline_;
  Phase phase_ = Phase::handshake;
  Need reading_needs_ = Need::input;
  bool awaits_input_ = false;
  std::string unwritten_;
};

}  // namespace

std::shared_ptr<ByteStream> tls_stream(Loop& loop, Descriptor socket, const TlsContext& tls,
                                       ByteStream::Observer& observer) {
  return std::make_shared<TlsStream>(loop, std::move(socket), tls, observer);
}

}  // namespace spillway
