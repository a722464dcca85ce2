#pragma once

#include "writer/lanes.hpp"

// What a BatchWriter asks for. Each names the call that reports back; only one that needs a worker is under
// way at a time.
namespace spillway::action {

// A Load would come next, if there were a buffer for it.
struct GetBuffer {
  std::size_t most_bytes = 0;
  std::size_t likely_bytes = 0;
};

// Take lines from the queue, on a worker: loaded() or load_failed().
struct Load {
  Batch::Lane lane = Batch::Lane::head;
  LineRange lines;
  BatchLimits limits;
  bool with_footprint = false;
};

// Read the footprint of lines, on a worker: footprint_read().
struct ReadFootprint {
  LineRange lines;
};

// Read one line for a control, on a worker: control_read().
struct ReadControl {
  LineNumber line = 0;
};

// Store the dead letters and commit, on a worker, and count: settled() or settle_failed().
struct Settle {
  Settlement settlement;
  std::shared_ptr<BatchLines> text;  // Null if nothing is refused.
};

// Commit the purge, on a worker, and count: purged().
struct Discard {
  Purge purge;
};

// Make a request: uploading(), and answered().
struct Post {
  LineNumber batch = 0;
  std::string_view body;
  std::shared_ptr<const void> owner;
  bool best_effort = false;
};

// The queue need not hold these lines any more.
struct Release {
  LineSet lines;
};

// Tell the log, and those who wait for a flush.
struct ReportFailure {
  Answer answer;
  LineNumber batch_end = 0;
  bool misconfigured = false;
};

using Wait = Lanes::Wait;

// The stop is complete.
struct Finish {};

using Any = std::variant<GetBuffer, Load, ReadFootprint, ReadControl, Settle, Discard, Post, Release,
                         ReportFailure, Wait, Finish>;

}  // namespace spillway::action
