#pragma once

#include <deque>

#include "upstream/client_socket.hpp"

namespace spillway {

// The sockets of one connection. It keeps their number within a bound, and idle ones open for a while.
class SocketPool : public std::enable_shared_from_this<SocketPool> {
 public:
  // The right to use one socket, which ends with this object.
  class Slot {
   public:
    explicit Slot(std::shared_ptr<SocketPool> pool) : pool_(std::move(pool)) {}
    Slot(const Slot&) = delete;
    ~Slot() { pool_->free_slot(); }  // NOLINT(bugprone-exception-escape): only memory can fail.

   private:
    std::shared_ptr<SocketPool> pool_;
  };

  struct Entry {
    std::shared_ptr<ClientSocket> socket;
    std::size_t node = 0;
    // A name may have moved or a certificate been replaced, and nothing would say so.
    Instant expires;
  };

  SocketPool(Loop& loop, std::size_t slots);

  // Calls back from the loop, first come first served.
  void await_slot(std::function<void(std::unique_ptr<Slot>)> callback);

  // Without a socket if none is fit for use.
  Entry take_idle(std::size_t node);
  void put_back(Entry entry);

 private:
  void free_slot();
  void grant_slots();
  void close_idle_sockets();

  Loop& loop_;
  std::size_t free_slots_;
  std::deque<std::function<void(std::unique_ptr<Slot>)>> waiting_;
  std::vector<Entry> idle_;      // The last was used last.
  std::size_t fewest_idle_ = 0;  // Since the last sweep. That many were not needed.
  Timer sweep_;
};

}  // namespace spillway
