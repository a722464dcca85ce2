#include "net/byte_stream.hpp"

#include <boost/asio/write.hpp>

#include "net/accepted_socket.hpp"

namespace spillway {
namespace {

class PlainStream final : public ByteStream, public std::enable_shared_from_this<PlainStream> {
 public:
  PlainStream(AcceptedSocket socket, Observer& observer) : socket_(std::move(socket)), observer_(observer) {}

  void await_readable() override {
    if (std::exchange(awaits_input_, true)) return;
    socket_.async_wait(AcceptedSocket::wait_read, [self = shared_from_this()](Error /*error*/) {
      self->awaits_input_ = false;
      if (self->is_open()) self->observer_.on_readable();
    });
  }

  Received read(std::span<char> into) override {
    Error error;
    const std::size_t count = socket_.read_some(boost::asio::buffer(into.data(), into.size()), error);
    const bool ended = error == boost::asio::error::eof;
    return {{into.data(), count}, ended, error && !ended && error != boost::asio::error::would_block};
  }

  std::size_t unread_bytes() const override {
    Error ignored;
    return socket_.available(ignored);
  }

  void write(std::string bytes) override {
    queued_ = queued_.empty() ? std::move(bytes) : queued_ + bytes;
    if (being_written_.empty()) write_queued();
  }

  void end_output() override { ::shutdown(socket_.native_handle(), SHUT_WR); }

  bool is_open() const override { return socket_.is_open(); }

  void close() override {
    Error ignored;
    std::ignore = socket_.close(ignored);
  }

 private:
  using Error = boost::system::error_code;

  void write_queued() {
    being_written_ = std::exchange(queued_, {});
    boost::asio::async_write(socket_, boost::asio::buffer(being_written_),
                             [self = shared_from_this()](Error error, std::size_t /*count*/) {
                               std::string().swap(self->being_written_);
                               if (!self->is_open()) return;
                               if (!error && !self->queued_.empty()) return self->write_queued();
                               self->observer_.on_written(!error);
                             });
  }

  AcceptedSocket socket_;
  Observer& observer_;
  bool awaits_input_ = false;
  std::string being_written_;
  std::string queued_;
};

}  // namespace

std::shared_ptr<ByteStream> plain_stream(Loop& loop, Descriptor socket, ByteStream::Observer& observer) {
  return std::make_shared<PlainStream>(adopt_socket(loop, std::move(socket)), observer);
}

}  // namespace spillway
