#pragma once

#include <memory>
#include <vector>

#include "net/loop.hpp"
#include "spool/record_buffer.hpp"

namespace spillway {

// Lends out the buffers in which lines wait for the spool. A used one is cheaper than new pages, but an idle
// daemon keeps none. The buffers must be let go on the loop's thread.
class RecordPool {
 public:
  explicit RecordPool(Loop& loop);

  std::shared_ptr<RecordBuffer> take(std::size_t record_bytes);

 private:
  void give_back(std::unique_ptr<RecordBuffer> buffer);

  std::vector<std::unique_ptr<RecordBuffer>> spare_;
  std::size_t spare_bytes_ = 0;
  Timer release_;
};

}  // namespace spillway
