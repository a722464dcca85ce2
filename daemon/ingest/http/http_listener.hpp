#pragma once

#include "ingest/acceptor.hpp"

namespace spillway {

// http://
class HttpListener final : public Acceptor {
 public:
  HttpListener(Commons& commons, BoundSocket socket, const ListenerConfig& config);

  void answer_callers() override;
  bool has_callers() const override { return has_connections(); }

 private:
  std::unique_ptr<Connection> serve(Descriptor socket) override;
  void refuse(const Descriptor& socket) override;
  bool make_room() override;
  void sweep();

  ByteBuffer spare_body_;
  Timer sweep_;  // One timer for all costs less than setting one for each read.
};

}  // namespace spillway
