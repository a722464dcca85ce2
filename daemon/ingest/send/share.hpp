#pragma once

#include "ingest/spool_write.hpp"

// How much of a queue a file may fill. A file can wait, and some senders cannot, so it adds only a small
// slice at a time, and only while the queue is less than half full. That also keeps drop_oldest from
// dropping.
namespace spillway {

// The replica that has no room for a slice, or null.
const Database* crowded_replica(const Destination& database);

// Whether these lines are enough for one slice.
bool fills_slice(const SpoolWrite::Part& part);

// How much text may be added to a slice between two looks at its size.
std::size_t step_bytes(const Destination& database);

}  // namespace spillway
