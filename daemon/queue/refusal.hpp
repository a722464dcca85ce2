#pragma once

#include "ledger/reason.hpp"
#include "queue/line_set.hpp"

namespace spillway {

// Lines that were given up on for one cause.
struct Refusal {
  Reason reason = Reason::rejected;
  int status = 0;
  std::string detail;
  LineSet lines;
  // Set if the server stored some of the lines, and they could not be told from the others: how many of them
  // count as refused.
  std::optional<std::uint64_t> unsure_count;

  std::uint64_t count() const { return unsure_count.value_or(lines.size()); }
};

// The lines before `end` are dealt with: each is delivered, unless it is among the refusals.
struct Settlement {
  LineNumber end = 0;
  std::vector<Refusal> refusals;

  LineSet delivered_from(LineNumber first) const {
    LineSet lines({first, end});
    for (const Refusal& refusal : refusals) lines = lines.without(refusal.lines);
    return lines;
  }
};

}  // namespace spillway
