#include "net/byte_stream.hpp"

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/write.hpp>

namespace spillway {
namespace {

using PlainSocket = boost::asio::basic_stream_socket<boost::asio::generic::stream_protocol,
                                                     boost::asio::io_context::executor_type>;

// `Stream` is an Asio stream over a non-blocking socket.
template <class Stream>
class AsioByteStream final : public ByteStream, public std::enable_shared_from_this<AsioByteStream<Stream>> {
 public:
  AsioByteStream(Stream stream, Observer& observer) : stream_(std::move(stream)), observer_(observer) {}

  void await_readable() override {
    if (std::exchange(awaits_input_, true)) return;
    stream_.lowest_layer().async_wait(PlainSocket::wait_read,
                                      [self = this->shared_from_this()](Error /*error*/) {
                                        self->awaits_input_ = false;
                                        if (self->is_open()) self->observer_.on_readable();
                                      });
  }

  Received read(std::span<char> into) override {
    Error error;
    const std::size_t count = stream_.read_some(boost::asio::buffer(into.data(), into.size()), error);
    const bool ended = error == boost::asio::error::eof;
    return {{into.data(), count}, ended, error && !ended && error != boost::asio::error::would_block};
  }

  std::size_t unread_bytes() const override {
    Error ignored;
    return stream_.lowest_layer().available(ignored);
  }

  void write(std::string bytes) override {
    queued_ = queued_.empty() ? std::move(bytes) : queued_ + bytes;
    if (being_written_.empty()) write_queued();
  }

  void end_output() override { ::shutdown(stream_.lowest_layer().native_handle(), SHUT_WR); }

  bool is_open() const override { return stream_.lowest_layer().is_open(); }

  void close() override {
    Error ignored;
    std::ignore = stream_.lowest_layer().close(ignored);
  }

 private:
  using Error = boost::system::error_code;

  void write_queued() {
    being_written_ = std::exchange(queued_, {});
    boost::asio::async_write(stream_, boost::asio::buffer(being_written_),
                             [self = this->shared_from_this()](Error error, std::size_t /*count*/) {
                               std::string().swap(self->being_written_);
                               if (!self->is_open()) return;
                               if (!error && !self->queued_.empty()) return self->write_queued();
                               self->observer_.on_written(!error);
                             });
  }

  Stream stream_;
  Observer& observer_;
  bool awaits_input_ = false;
  std::string being_written_;
  std::string queued_;
};

}  // namespace

std::shared_ptr<ByteStream> plain_stream(Loop& loop, Descriptor socket, ByteStream::Observer& observer) {
  // Asio needs the family only to open a socket or to name its ends.
  PlainSocket stream(loop.context().get_executor(), {AF_UNSPEC, 0}, socket.get());
  socket.release();
  stream.non_blocking(true);
  return std::make_shared<AsioByteStream<PlainSocket>>(std::move(stream), observer);
}

}  // namespace spillway
