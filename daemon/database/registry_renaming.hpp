#pragma once

#include "config/config.hpp"
#include "spool/state_directory.hpp"

namespace spillway {

// A spool follows its server: NAME becomes NAME@CONNECTION when the database gains replicas, and the other
// way round when that connection is the only one left.
struct Renaming {
  std::string from;
  std::string to;
  SpoolOwner owner;  // Under the new name.
};

// Nothing if the spool has the name that `config` asks for, or is no business of it. No I/O.
std::optional<Renaming> renaming_for(const std::string& spool, SpoolOwner owner, const Config& config);

}  // namespace spillway
