#pragma once

#include <memory>

#include "writer/delivery.hpp"
#include "writer/lines_to_send.hpp"

namespace spillway {

// A range of a queue's lines that is under way, with its progress and its outcome.
//
//     ready ─► in_flight ─┬─► stored      a best-effort request has succeeded
//       ▲                 ├─► ready       its Delivery has another request
//       │                 └─► answered    the attempt is over, and there may be lines to settle
//       └─── waiting ◄────────┘           for its retry, without its text
struct Batch {
  enum class State { ready, in_flight, stored, answered, waiting };
  enum class Lane {
    head,     // It began with the oldest pending line.
    backlog,  // It follows the head.
    fresh,    // It has overtaken the backlog.
  };

  LineRange lines;  // Those that are not settled yet.
  Lane lane = Lane::head;
  State state = State::ready;
  std::shared_ptr<BatchLines> text;
  std::optional<Delivery> delivery;  // Only the head may have one.

  // For the counters.
  std::uint64_t total_lines = 0;
  std::uint64_t total_bytes = 0;
  bool lost_no_line = true;

  // Of the latest request.
  Instant sent_at = Instant::min();
  Instant answered_at = Instant::min();
  std::size_t request_bytes = 0;
  unsigned in_flight_when_sent = 0;  // Including this one.

  std::optional<Footprint> footprint;  // Worked out only while batches are sent ahead.
  LinesToSend to_send = LinesToSend::all();

  // What the server had stored when the batch last had to start afresh. Only a purge needs to know.
  LineSet stored_earlier;

  bool is_delivered() const { return state == State::stored && to_send.is_none(); }
  // A best effort is one request, which is not retried and whose refusals are not looked into.
  bool is_best_effort() const { return !delivery; }
  // Those of `lines` that the server has confirmed.
  LineSet stored_lines() const;
  // The next attempt gets a new Delivery.
  void start_afresh();
};

}  // namespace spillway
