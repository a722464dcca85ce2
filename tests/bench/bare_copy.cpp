// The least that a relay with a spool must do: read, append to a file, POST. It parses nothing, sums
// nothing and never syncs, so it shows what the kernel alone charges for moving the bytes.
//
//   spillway_bare_copy tcp|udp|unix|unixgram 127.0.0.1:PORT|PATH SPOOL_FILE http://127.0.0.1:PORT

#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <chrono>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include <boost/asio.hpp>

namespace {

namespace asio = boost::asio;
using asio::use_awaitable;
using Stream = asio::generic::stream_protocol;
using Datagram = asio::generic::datagram_protocol;

constexpr std::size_t batch_bytes = 512 << 10;
constexpr std::size_t read_bytes = 256 << 10;
constexpr std::size_t file_bytes = 16 << 20;
constexpr std::chrono::milliseconds flush_interval{100};

asio::ip::tcp::endpoint loopback(const std::string& address) {
  const int port = std::stoi(address.substr(address.rfind(':') + 1));
  return {asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)};
}

// Sockets read straight into the batch, so no byte is copied outside the kernel.
class Batch {
 public:
  Batch(asio::io_context& io, const std::string& path, const std::string& upstream_url)
      : file_(io, ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600)), upstream_(io) {
    upstream_.connect(loopback(upstream_url));
    upstream_.set_option(asio::ip::tcp::no_delay(true));
  }

  char* end() { return bytes_.data() + size_; }

  void grow(std::size_t bytes) {
    size_ += bytes;
    if (size_ >= batch_bytes) flush();
  }

  void flush() {
    if (size_ == 0) return;
    const asio::const_buffer lines(bytes_.data(), std::exchange(size_, 0));
    file_size_ += asio::write(file_, lines);
    const auto head =
        fmt::format("POST /write HTTP/1.1\r\nHost: bench\r\nContent-Length: {}\r\n\r\n", lines.size());
    asio::write(upstream_, std::array<asio::const_buffer, 2>{asio::buffer(head), lines});
    std::string answer;
    asio::read_until(upstream_, asio::dynamic_buffer(answer), "\r\n\r\n");
    // Delivered data is freed, as in any spool; else this would measure the disk.
    if (file_size_ >= file_bytes && ::ftruncate(file_.native_handle(), 0) == 0) file_size_ = 0;
  }

 private:
  std::vector<char> bytes_ = std::vector<char>(batch_bytes + read_bytes);
  std::size_t size_ = 0;
  asio::posix::stream_descriptor file_;
  std::size_t file_size_ = 0;
  asio::ip::tcp::socket upstream_;
};

// Holds back an unfinished line, so that the lines of two connections never mix.
asio::awaitable<void> copy_stream(Stream::socket socket, Batch& batch) {
  socket.non_blocking(true);
  std::string unfinished;
  for (boost::system::error_code error; !error || error == asio::error::would_block;) {
    if (error) co_await socket.async_wait(Stream::socket::wait_read, use_awaitable);
    const std::size_t kept = unfinished.copy(batch.end(), read_bytes);
    const std::size_t read = socket.read_some(asio::buffer(batch.end() + kept, read_bytes - kept), error);
    const std::string_view bytes(batch.end(), kept + read);
    const std::size_t whole = bytes.rfind('\n') + 1;
    unfinished = bytes.substr(whole);
    batch.grow(whole);
  }
}

asio::awaitable<void> accept_streams(asio::basic_socket_acceptor<Stream> acceptor, Batch& batch) {
  for (;;) {
    auto socket = co_await acceptor.async_accept(use_awaitable);
    asio::co_spawn(acceptor.get_executor(), copy_stream(std::move(socket), batch), asio::detached);
  }
}

asio::awaitable<void> copy_datagrams(Datagram::socket socket, Batch& batch) {
  socket.non_blocking(true);
  socket.set_option(asio::socket_base::receive_buffer_size(4 << 20));
  for (boost::system::error_code error;;) {
    batch.grow(socket.receive(asio::buffer(batch.end(), read_bytes), 0, error));
    if (error) co_await socket.async_wait(Datagram::socket::wait_read, use_awaitable);
  }
}

asio::awaitable<void> receive(asio::io_context& io, std::string_view scheme, const std::string& address,
                              Batch& batch) {
  const Stream::endpoint place = scheme.starts_with("unix")
                                     ? Stream::endpoint(asio::local::stream_protocol::endpoint(address))
                                     : Stream::endpoint(loopback(address));
  if (scheme == "tcp" || scheme == "unix") return accept_streams({io, place}, batch);
  return copy_datagrams({io, Datagram::endpoint(place.data(), place.size())}, batch);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv, argv + argc);
  asio::io_context io(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE);
  Batch batch(io, arguments.at(3), arguments.at(4));
  asio::co_spawn(io, receive(io, arguments.at(1), arguments.at(2), batch), asio::detached);
  while (!io.stopped()) {
    io.run_for(flush_interval);
    batch.flush();
  }
  return 1;
} catch (const std::exception& error) {
  std::cerr << "spillway_bare_copy: " << error.what() << '\n';
  return 1;
}
