#pragma once

#include <cstdint>
#include <vector>

#include "net/peer.hpp"

namespace spillway {

// The lines of one measurement by sender, in bounded memory.
class SenderCounts {
 public:
  struct Row {
    std::string sender;
    std::uint64_t lines = 0;
  };

  // Counts one line, and returns how many bytes of memory that has cost.
  std::size_t add(const Peer::Name& sender);
  // Most lines first.
  std::vector<Row> largest(std::size_t count) const;

 private:
  // One address or command. It may come from a new port or pid each time, and then those say nothing.
  struct Kind {
    std::string name;
    std::uint64_t lines = 0;
    std::uint64_t inherited_lines = 0;  // Of the kinds that it has pushed out.
    std::vector<Row> members;           // One more than max_members stands for too many.
  };
  static constexpr std::size_t max_kinds = 32;
  static constexpr std::size_t max_members = 3;

  Kind& new_kind(const std::string& name);

  std::vector<Kind> kinds_;
  std::size_t latest_ = 0;  // Lines come in blocks from one sender.
};

}  // namespace spillway
