#pragma once

#include "ingest/http/request_sink.hpp"
#include "ingest/http/targets.hpp"
#include "ingest/send/piece.hpp"

namespace spillway {

// Takes one piece to the spools on the ingest loop, in slices. Each slice is a write like a request's.
class PieceLoader {
 public:
  // The caller hears once, on a later turn of the loop. This object may be destroyed on any turn after that.
  PieceLoader(Listener& listener, const Piece& piece, PieceOutcome::Caller caller);

  // It adds no more slices.
  void stop() { is_stopping_ = true; }

 private:
  using Step = void (PieceLoader::*)();

  void find_targets();
  void use_targets(FoundTargets found);
  void begin_slice();
  void read_slice();
  void store_slice();
  void count_slice(const Reply& reply);

  std::string lack_of_room() const;
  void wait_for_room(Step step, std::string obstacle);
  void go_on(Step step, Millis delay = 0ms);
  void end(int status = 200, std::string obstacle = {});

  Listener& listener_;
  const PieceOutcome::Caller caller_;
  const std::string_view text_;
  const Peer sender_;
  // An answer now and then lets the command show progress and stop, and frees the thread of one that is gone.
  const Instant deadline_ = Clock::now() + 500ms;
  WriteRequest request_;
  Targets targets_;
  PieceOutcome outcome_;
  bool is_stopping_ = false;

  struct Slice {
    std::shared_ptr<RequestSink> sink;
    std::size_t end = 0;  // In the text.
    std::size_t step_bytes = 0;
    std::uint64_t over_series_limit = 0;
    std::shared_ptr<Receipt> receipt;
  };
  Slice slice_;

  Step next_step_ = nullptr;
  Timer timer_;
};

}  // namespace spillway
