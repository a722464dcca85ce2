#pragma once

#include "ingest/acceptor.hpp"
#include "ingest/socket_sink.hpp"

namespace spillway {

// tcp://, tls:// and unix://
class StreamListener final : public Acceptor {
 public:
  using Acceptor::Acceptor;

 private:
  class Stream;

  std::unique_ptr<Connection> serve(Descriptor socket) override;
  void refuse(const Descriptor& socket) override;
  bool everyone_must_wait() const override { return !is_stopping() && sink_.everyone_must_wait(); }
  void report_abandoned_bytes();

  SocketSink sink_{*this, SocketSink::Input::stream};
  std::size_t abandoned_bytes_ = 0;
};

}  // namespace spillway
