#include "writer/lines_to_send.hpp"

#include <iterator>

#include "protocol/point.hpp"

namespace spillway {

void LinesToSend::add_common_points(const Footprint& older, const Footprint& own) {
  PointHashes common;
  std::ranges::set_intersection(older.points, own.points, std::back_inserter(common));
  PointHashes both;
  std::ranges::set_union(overwritten_, common, std::back_inserter(both));
  overwritten_ = std::move(both);
}

LineSet LinesToSend::among(BatchLines& text) const {
  const LineRange range = text.range();
  if (is_all()) return LineSet(range);
  LineSet lines;
  for (LineNumber line = range.first; line < range.end; ++line) {
    if (std::ranges::binary_search(overwritten_, Point(text[line]).hash())) lines.add(line);
  }
  return lines;
}

}  // namespace spillway
