#include "queue/line_set.hpp"

#include <algorithm>
#include <cassert>

namespace spillway {

std::vector<LineNumber> LineSet::numbers() const {
  std::vector<LineNumber> lines;
  lines.reserve(size_);
  for (const auto& [first, end] : runs_) {
    for (LineNumber line = first; line < end; ++line) lines.push_back(line);
  }
  return lines;
}

void LineSet::add(LineRange range) {
  if (range.empty()) return;
  size_ += range.size();
  const auto next = std::ranges::upper_bound(runs_, range.first, {}, &LineRange::first);
  assert(next == runs_.end() || range.end <= next->first);
  assert(next == runs_.begin() || std::prev(next)->end <= range.first);
  if (next != runs_.begin() && std::prev(next)->end == range.first) {
    std::prev(next)->end = range.end;
  } else {
    runs_.insert(next, range);
  }
}

void LineSet::add(const LineSet& other) {
  std::vector<LineRange> both;
  std::ranges::merge(runs_, other.runs_, std::back_inserter(both), {}, &LineRange::first, &LineRange::first);
  *this = {};
  for (const LineRange run : both) add(run);
}

LineSet LineSet::without(const LineSet& other) const {
  LineSet left;
  for (LineRange run : runs_) {
    auto hole = std::ranges::upper_bound(other.runs_, run.first, {}, &LineRange::end);
    for (; hole != other.runs_.end() && hole->first < run.end; ++hole) {
      left.add(LineRange{run.first, std::max(run.first, hole->first)});
      run.first = std::min(hole->end, run.end);
    }
    left.add(run);
  }
  return left;
}

LineSet LineSet::take_front(std::uint64_t count) {
  LineSet taken;
  for (auto run = runs_.begin(); run != runs_.end() && taken.size() < count; ++run) {
    taken.add(LineRange{run->first, run->first + std::min(run->size(), count - taken.size())});
  }
  *this = without(taken);
  return taken;
}

LineSet LineSet::take_at(std::span<const std::size_t> positions) {
  const std::vector<LineNumber> lines = numbers();
  LineSet taken;
  for (const std::size_t position : positions) taken.add(lines.at(position));
  *this = without(taken);
  return taken;
}

}  // namespace spillway
