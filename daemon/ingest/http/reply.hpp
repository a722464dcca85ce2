#pragma once

#include <set>
#include <span>
#include <string>

#include "ingest/stats.hpp"
#include "protocol/line.hpp"

namespace spillway {

struct Reply {
  int status = 204;
  std::string json;
  // Of an error, for the log and the counters.
  std::string message;
  RefusalCause cause = RefusalCause::bad_request;

  // Worded for the clients of every API: some read `error`, others `code` and `message`.
  static Reply error(int status, std::string_view message);

  // `examples` are the first of `count` bad lines.
  static Reply bad_lines(std::span<const BadLine> examples, std::uint64_t count, bool rest_was_kept);

  static Reply health();
  static Reply ready();
  static Reply query_done();
  static Reply databases(const std::set<std::string>& names);

  std::string on_the_wire(bool keep_alive, bool with_body) const;
};

}  // namespace spillway
