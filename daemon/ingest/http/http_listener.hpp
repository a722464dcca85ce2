#pragma once

#include "ingest/acceptor.hpp"

namespace spillway {

// http:// and https://
class HttpListener final : public Acceptor {
 public:
  HttpListener(IngestContext& context, BoundSocket socket, const ListenerConfig& config);

  void answer_callers() override;
  bool has_callers() const override { return has_connections(); }

 private:
  std::unique_ptr<Connection> serve(Descriptor socket) override;
  void refuse(const Descriptor& socket) override;
  bool make_room() override;
  void sweep();

  Timer sweep_;  // One timer for all costs less than setting one for each read.
};

}  // namespace spillway
