#pragma once

#include <span>

#include "net/loop.hpp"
#include "net/tls_context.hpp"

namespace spillway {

// An accepted connection. It waits for readiness rather than for a read, so that it needs no buffer of its
// own.
class ByteStream {
 public:
  // Called on the loop, never within a call to the stream, and never after close().
  class Observer {
   public:
    virtual ~Observer() = default;
    virtual void on_readable() = 0;
    // All that was given to write() has gone, or cannot go.
    virtual void on_written(bool /*succeeded*/) {}
    // Nothing is readable before the handshake is over. It holds that much memory, and none once it is over.
    virtual void on_handshake_progress(std::size_t memory) = 0;
    virtual void on_handshake_failed(const std::string& cause) = 0;
  };

  struct Received {
    std::string_view bytes;
    bool ended = false;
    bool failed = false;
  };

  virtual ~ByteStream() = default;

  // Leads to one call of on_readable(), however often it is asked for until then.
  virtual void await_readable() = 0;
  // Returns what has come, which may be nothing.
  virtual Received read(std::span<char> into) = 0;
  // With TLS, it may be fewer.
  virtual std::size_t unread_bytes() const = 0;

  virtual void write(std::string bytes) = 0;
  virtual void end_output() = 0;

  virtual bool is_open() const = 0;
  virtual bool is_in_handshake() const { return false; }
  virtual void close() = 0;
};

// Over a TCP or Unix socket. Its owner must close it.
std::shared_ptr<ByteStream> plain_stream(Loop& loop, Descriptor socket, ByteStream::Observer& observer);
// The server's side of TLS. The first await_readable() starts the handshake, which has a deadline.
std::shared_ptr<ByteStream> tls_stream(Loop& loop, Descriptor socket, const TlsContext& tls,
                                       ByteStream::Observer& observer);

}  // namespace spillway
