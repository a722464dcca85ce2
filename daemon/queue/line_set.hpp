#pragma once

#include <span>
#include <vector>

#include "spool/format.hpp"

namespace spillway {

// The lines from `first` up to, but not including, `end`.
struct LineRange {
  LineNumber first = 0;
  LineNumber end = 0;

  std::uint64_t size() const { return end - first; }
  bool empty() const { return first == end; }
  bool operator==(const LineRange&) const = default;
};

// Some lines of a queue, in order. It is small as long as they lie in a few runs, as they nearly always do.
class LineSet {
 public:
  LineSet() = default;
  explicit LineSet(LineRange range) { add(range); }

  std::uint64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  LineNumber front() const { return runs_.front().first; }
  LineNumber back() const { return runs_.back().end - 1; }
  std::span<const LineRange> runs() const { return runs_; }
  std::vector<LineNumber> numbers() const;

  // These take lines that are not in the set yet.
  void add(LineRange range);
  void add(LineNumber line) { add(LineRange{line, line + 1}); }
  void add(const LineSet& other);
  // This takes any lines.
  void merge(const LineSet& other) { add(other.without(*this)); }

  LineSet without(const LineSet& other) const;
  LineSet common_with(const LineSet& other) const { return without(without(other)); }
  // These remove lines, and return them. Positions count from 0, and are in order.
  LineSet take_front(std::uint64_t count);
  LineSet take_at(std::span<const std::size_t> positions);

 private:
  std::vector<LineRange> runs_;
  std::uint64_t size_ = 0;
};

}  // namespace spillway
