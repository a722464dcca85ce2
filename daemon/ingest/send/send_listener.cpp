#include "ingest/send/send_listener.hpp"

#include "ingest/send/piece_loader.hpp"

namespace spillway {

SendListener::SendListener(IngestContext& context) : Listener(context, "send") {}
SendListener::~SendListener() = default;

void SendListener::load(const Piece& piece, const PieceOutcome::Caller& caller) {
  context().loop.post([this, piece, caller] {
    counters()->add(&ListenerStats::http_requests);
    const auto loader = loaders_.emplace(loaders_.end());
    *loader =
        std::make_unique<PieceLoader>(*this, piece, [this, loader, caller](const PieceOutcome& outcome) {
          context().loop.post([this, loader] { loaders_.erase(loader); });
          caller(outcome);
        });
    if (is_stopping_) (*loader)->stop();
  });
}

void SendListener::stop(Instant /*deadline*/) {
  is_stopping_ = true;
  std::ranges::for_each(loaders_, &PieceLoader::stop);
}

}  // namespace spillway
