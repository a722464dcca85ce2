#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/time.hpp"
#include "protocol/point.hpp"

namespace spillway {

enum class Outcome {
  written,
  refused,      // The server says that lines are at fault.
  unexplained,  // A 4xx that does not say whether the lines or the set-up are at fault.
  crashed,      // A 5xx with no known cause. Most pass, but a line may be causing it.
  unavailable,  // It will pass, and has nothing to do with the request.
  overloaded,   // A 429, a hang-up or a timeout, which the size of the request may have caused.
  too_large,
  misconfigured,  // It will not pass until somebody changes something.
};

struct NamedLine {
  std::size_t index = 0;  // In the request, from 0.
  std::string detail;
};

// The causes for a refusal that tell which lines to look at. Names are escaped as they are in lines.
struct TypeConflict {
  std::string measurement;  // Empty if the server does not say.
  std::string column;
  ColumnType refused_type = ColumnType::floating;

  bool operator==(const TypeConflict&) const = default;
};
struct TooOld {
  std::optional<std::int64_t> oldest_allowed;  // In nanoseconds, if the server says.
};
struct TooManySeries {
  std::string tag;  // The one with too many values, if the limit is on a tag.
};
using Cause = std::variant<std::monostate, TypeConflict, TooOld, TooManySeries>;

// What a server's words say about the lines that it refused.
struct Complaint {
  bool rest_was_stored = false;
  // At least this many were refused. InfluxDB counts in one shard only, and leaves out what it cannot parse.
  std::optional<std::uint64_t> count;
  std::vector<NamedLine> named;  // In order. Any list may have been cut short.
  Cause cause;
};

// What came of one request.
struct Answer {
  Outcome outcome = Outcome::written;
  int status = 0;  // 0 if the server did not answer.
  std::string message;
  Millis retry_after{};
  Complaint complaint;

  // Whether the same request may well succeed later, or on another node.
  bool may_pass() const {
    return outcome == Outcome::crashed || outcome == Outcome::unavailable || outcome == Outcome::overloaded;
  }
  // Of a request that failed: whether some of its lines may be in the database all the same.
  bool may_have_stored_lines() const {
    const bool was_left_unanswered = outcome == Outcome::overloaded && status == 0;
    return was_left_unanswered || complaint.rest_was_stored || (status >= 500 && status != 503);
  }
};

}  // namespace spillway
