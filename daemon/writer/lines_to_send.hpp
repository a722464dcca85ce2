#pragma once

#include "queue/batch_lines.hpp"
#include "writer/footprint.hpp"

namespace spillway {

// Which lines of a batch the head has to send when it gets there. At first that is all of them. Once the
// batch has gone as a best effort, it is only those whose points an older line may have overwritten since.
class LinesToSend {
 public:
  static LinesToSend all() { return LinesToSend(Extent::all); }
  static LinesToSend none() { return LinesToSend(Extent::overwritten); }

  bool is_all() const { return extent_ == Extent::all; }
  bool is_none() const { return !is_all() && overwritten_.empty(); }

  // Adds the lines whose points are in both.
  void add_common_points(const Footprint& older, const Footprint& own);
  LineSet among(BatchLines& text) const;

 private:
  enum class Extent { all, overwritten };

  explicit LinesToSend(Extent extent) : extent_(extent) {}

  Extent extent_;
  PointHashes overwritten_;
};

}  // namespace spillway
