#pragma once

#include <list>

#include "ingest/listener.hpp"
#include "ingest/send/piece.hpp"

namespace spillway {

class PieceLoader;

// The listener for `spillway send`. It has no socket: its lines come through the admin endpoint, so that the
// command works whatever listeners are configured.
class SendListener final : public Listener {
 public:
  explicit SendListener(IngestContext& context);
  ~SendListener() override;

  // Any thread may call this. The caller hears on the loop, within a second if disks keep up.
  void load(const Piece& piece, const PieceOutcome::Caller& caller);

  void resume() override {}
  void stop(Instant deadline) override;
  bool is_reading() const override { return false; }

 private:
  void on_ready() override {}

  std::list<std::unique_ptr<PieceLoader>> loaders_;
  bool is_stopping_ = false;
};

}  // namespace spillway
