#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spillway::bench {

// The lines in a body of line protocol, plain or gzip. A snappy body is Prometheus remote write, which
// has no lines: there it is the series, one for each field. Throws on a body that does not decode.
std::uint64_t count_records(std::string_view body, std::string_view content_encoding, std::string& scratch);

}  // namespace spillway::bench
