#pragma once

#include <deque>

#include "spool/format.hpp"
#include "spool/storage.hpp"

namespace spillway {

// The segment that answers for this line, or else the next.
std::optional<Segment> segment_from(const std::deque<Segment>& segments, LineNumber line);

struct Recovered {
  std::deque<Segment> segments;  // Those with lines that are still to be sent.
  std::vector<std::string> spent_files;
  Position position;
  bool position_was_lost = false;
};

// Works out what a spool holds from its file names, its position and its last segment. Changes nothing.
Recovered recover(Storage& storage);

}  // namespace spillway
