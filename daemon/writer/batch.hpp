#pragma once

#include <memory>

#include "writer/delivery.hpp"
#include "writer/footprint.hpp"

namespace spillway {

// A range of a queue's lines that is under way, with its progress and its outcome.
//
//     ready ─► in_flight ─┬─► taken       a best-effort request has succeeded
//       ▲                 ├─► ready       its Delivery has another request
//       │                 └─► answered    the attempt is over, and there may be lines to settle
//       └─── waiting ◄────────┘           for its retry, without its text
struct Batch {
  enum class State { ready, in_flight, taken, answered, waiting };
  enum class Lane {
    head,     // It began with the oldest pending line.
    backlog,  // It follows the head.
    fresh,    // It has overtaken the backlog.
  };

  LineRange lines;  // Those that are not settled yet.
  Lane lane = Lane::head;
  State state = State::ready;
  std::shared_ptr<BatchLines> text;
  // Only the head has one. Without it, the batch goes in one request, and is taken or not.
  std::optional<Delivery> delivery;

  // For the counters.
  std::uint64_t total_lines = 0;
  std::uint64_t total_bytes = 0;
  bool flawless = true;

  // Of the latest request.
  Instant sent_at = Instant::min();
  Instant answered_at = Instant::min();
  std::size_t request_bytes = 0;
  unsigned crowd = 0;  // The requests in flight once it was sent.

  std::optional<Footprint> footprint;  // Worked out only while batches are sent ahead.
  // Set once it has been sent ahead: the points that older lines may have overwritten since.
  std::optional<PointHashes> resend_only;

  // What the server had stored when the batch last had to start afresh. Only a purge needs to know.
  LineSet stored_earlier;

  bool is_delivered() const { return state == State::taken && resend_only && resend_only->empty(); }
  // Needs the text.
  LineSet lines_to_send() const;
  // Those of `lines` that the server has confirmed.
  LineSet stored_lines() const;
  // The next attempt gets a new Delivery.
  void start_afresh();
};

}  // namespace spillway
