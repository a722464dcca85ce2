#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "base/units.hpp"
#include "queue/batch_lines.hpp"

namespace spillway {

// The memory for the text of all batches, within one budget. A connection that holds less than 1 MiB may
// always have one more buffer, so a server that hangs cannot hold up the others. For the sender loop.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  struct Need {
    std::string connection;
    std::size_t most_bytes = 0;
    std::size_t likely_bytes = 0;
  };

  class Buffer {
   public:
    Buffer(std::shared_ptr<BufferPool> pool, Need need);
    Buffer(const Buffer&) = delete;
    ~Buffer();

    // The text has been read, so what it does not use can go to others.
    void filled();

    BatchText text;
    BatchLines lines{text};

   private:
    std::shared_ptr<BufferPool> pool_;
    std::string connection_;
    std::size_t touched_bytes_ = 0;  // Those of its memory that are resident.
    std::size_t charged_bytes_ = 0;
  };
  using Callback = std::function<void(std::shared_ptr<Buffer>)>;

  explicit BufferPool(std::size_t budget = 16_MiB) : budget_(budget) {}

  // Null if it would have to wait.
  std::shared_ptr<Buffer> try_take(const Need& need);
  // The callback may come from inside the destructor of a Buffer, and must only pass its own on.
  void await(Need need, Callback callback);
  bool is_short() const { return waiting_ > 0; }

  // Frees the memory that is kept for reuse, unless others are at work.
  void free_spares();

 private:
  struct Share {
    std::size_t bytes = 0;
    std::deque<std::pair<Need, Callback>> waiting;
  };
  // Using pages again is much cheaper than making new ones.
  struct Spare {
    ByteBuffer memory;
    std::size_t touched_bytes = 0;
  };

  bool has_room(const Share& share, const Need& need) const;
  void charge(const std::string& connection, std::size_t before, std::size_t after);
  Spare take_spare(std::size_t likely_bytes);
  void keep_spare(Spare spare);

  const std::size_t budget_;
  std::size_t used_ = 0;
  std::size_t waiting_ = 0;
  std::map<std::string, Share> shares_;
  std::deque<Spare> spares_;  // The oldest first.
  std::size_t spare_bytes_ = 0;
};

}  // namespace spillway
