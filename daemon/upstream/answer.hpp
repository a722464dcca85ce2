#pragma once

#include <string>
#include <vector>

#include "base/time.hpp"

namespace spillway {

enum class Outcome { written, retryable, misconfigured, too_large, permanent };

// What more is known about a failure.
enum class Clue {
  none,
  bad_data,  // permanent: the server says that lines are at fault.
  web_page,  // permanent: no database answers in HTML.
  crash,     // retryable: a 500 with no known cause, which a line may have caused.
  cut_off,   // retryable: a hang-up or a timeout, which the body's size may have caused.
};

struct NamedLine {
  std::size_t index = 0;  // In the request, from 0.
  std::string detail;
};

// What came of one request.
struct Answer {
  Outcome outcome = Outcome::written;
  Clue clue = Clue::none;
  int status = 0;  // 0 if the server did not answer.
  std::string message;
  Millis retry_after{};

  // Of a permanent answer.
  bool rest_written = false;
  std::vector<NamedLine> named;  // In order.
  bool all_named = false;        // No other line was refused.
  std::uint64_t dropped = 0;     // At least this many were.
};

}  // namespace spillway
