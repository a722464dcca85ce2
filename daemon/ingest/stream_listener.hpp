#pragma once

#include "ingest/acceptor.hpp"
#include "ingest/intake.hpp"

namespace spillway {

// tcp:// and unix://
class StreamListener final : public Acceptor {
 public:
  using Acceptor::Acceptor;

  void resume() override;

 private:
  class Stream;

  std::unique_ptr<Connection> serve(Descriptor socket) override;
  void refuse(const Descriptor& socket) override;
  bool senders_are_waiting() const override { return senders_are_waiting_; }
  void report_abandoned_bytes();

  Intake intake_{*this};
  bool senders_are_waiting_ = false;
  std::size_t abandoned_bytes_ = 0;
};

}  // namespace spillway
