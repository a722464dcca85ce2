#pragma once

#include <span>

#include "upstream/answer.hpp"

namespace spillway {

// The lines of a request that a server's words point to.
struct Match {
  enum class Confidence {
    certain,
    likely,  // They fit the words, but the server may have stored some of them all the same.
    guess,
  };

  Confidence confidence = Confidence::guess;
  std::vector<std::size_t> positions;  // In the request, in order.
};

// Finds the lines that a refusal is about. It remembers type conflicts, because a server names only one at a
// time, and the same ones come again in each batch.
class Matcher {
 public:
  using Lines = std::span<const std::string_view>;

  // The lines that the answer names itself are among the matches.
  Match find(const Answer& answer, Lines lines);

 private:
  Match find_conflicts(const TypeConflict& conflict, const Complaint& complaint, Lines lines);

  std::vector<TypeConflict> known_conflicts_;
};

// Groups the positions of lines so that InfluxDB's number covers all that it refuses in a group. That holds
// where they go to one shard, and all parse. The groups are made coarser until there are `most` of them.
std::vector<std::vector<std::size_t>> group_by_shard(Matcher::Lines lines, std::size_t most);

}  // namespace spillway
