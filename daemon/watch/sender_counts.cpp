#include "watch/sender_counts.hpp"

#include <algorithm>

namespace spillway {

std::size_t SenderCounts::add(const Peer::Name& sender) {
  const std::size_t kinds_before = kinds_.size();
  if (kinds_.empty() || kinds_[latest_].name != sender.kind) {
    const auto known = std::ranges::find(kinds_, sender.kind, &Kind::name);
    const Kind& found = known == kinds_.end() ? new_kind(sender.kind) : *known;
    latest_ = &found - kinds_.data();
  }
  Kind& kind = kinds_[latest_];
  ++kind.lines;
  if (kind.members.size() <= max_members) {
    auto member = std::ranges::find(kind.members, sender.full, &Row::sender);
    if (member == kind.members.end()) member = kind.members.insert(member, {sender.full});
    ++member->lines;
  }
  return (kinds_.size() - kinds_before) * (max_members + 1) * (sizeof(Kind) + sender.full.size());
}

// When all places are taken, it gets the smallest one's place and weight, so a busy sender that comes late
// still stays. That is the Space-Saving algorithm (Metwally and others, 2005).
SenderCounts::Kind& SenderCounts::new_kind(const std::string& name) {
  if (kinds_.size() < max_kinds) return kinds_.emplace_back(Kind{name});
  const auto weight = [](const Kind& kind) { return kind.lines + kind.inherited_lines; };
  Kind& smallest = *std::ranges::min_element(kinds_, {}, weight);
  return smallest = {.name = name, .inherited_lines = weight(smallest)};
}

std::vector<SenderCounts::Row> SenderCounts::largest(std::size_t count) const {
  std::vector<Row> rows;
  for (const Kind& kind : kinds_) {
    if (kind.members.size() > max_members) {
      rows.push_back({kind.name, kind.lines});
    } else {
      rows.append_range(kind.members);
    }
  }
  std::ranges::sort(rows, std::greater(), &Row::lines);
  rows.resize(std::min(rows.size(), count));
  return rows;
}

}  // namespace spillway
