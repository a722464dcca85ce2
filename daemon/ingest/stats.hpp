#pragma once

#include <string>

#include "ledger/reason.hpp"

namespace spillway {

// Why nothing of an HTTP request was kept.
enum class RefusalCause {
  bad_request,
  bad_lines,
  unauthorized,
  forbidden,
  not_found,
  too_large,
  unavailable
};

inline constexpr auto refusal_cause_names = std::to_array<std::string_view>(
    {"bad_request", "bad_lines", "unauthorized", "forbidden", "not_found", "too_large", "unavailable"});

// admin/counters.hpp says what each number means.
struct ListenerStats {
  std::string listen;
  std::uint64_t connections = 0;
  std::uint64_t connections_refused = 0;
  std::uint64_t tls_handshakes_failed = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t lines_received = 0;
  std::uint64_t lines_routed = 0;
  std::uint64_t lines_repaired = 0;
  std::uint64_t lines_with_suspect_time = 0;
  std::uint64_t datagrams_dropped_by_kernel = 0;
  std::uint64_t http_requests = 0;
  std::uint64_t http_requests_refused = 0;
  std::array<std::uint64_t, refusal_cause_names.size()> http_refusals{};  // Those, by cause.
  SkipCounts lines_skipped{};
};

}  // namespace spillway
