#pragma once

#include "base/byte_buffer.hpp"
#include "config/config.hpp"
#include "upstream/answer.hpp"

namespace spillway {

struct Adapted {
  std::string_view lines;
  std::vector<NamedLine> impossible;  // Lines that this server could not be given.
};

// Rewrites what the database's server cannot read. The spool keeps lines as they were sent, so a change of
// settings applies to the backlog too. The result points into `lines` or into `scratch`.
Adapted adapt(std::string_view lines, const DatabaseConfig& database, ByteBuffer& scratch);

}  // namespace spillway
