#pragma once

#include "ingest/routing_sink.hpp"

namespace spillway {

// Takes the lines of a stream or datagram listener, one block of input at a time, and says who must wait.
class SocketSink final : public RoutingSink {
 public:
  // The last is for senders that cannot be made to wait: lines that find no room are skipped.
  enum class Input { stream, datagrams, datagrams_to_shed };
  // The databases that one sender has written to.
  using UsedDatabases = std::vector<const Destination*>;

  SocketSink(Listener& listener, Input input);

  // Lines come between these two. The second submits them, and adds their databases to `used`.
  void begin_block();
  void end_block(UsedDatabases& used);
  void skip(const BadLine& line) override;
  void note_repairs(const RepairedLine& line) override;
  void skip_unread(Skip skip);
  // Within a block, this comes before the sender changes.
  void end_sender();

  // Whether a sender must not be read. It waits for the databases that it has written to, so that a full or a
  // slow one does not hold up those who never use it.
  bool must_wait(const UsedDatabases& used, bool may_overshoot) const;
  // Whichever databases they have used.
  bool everyone_must_wait() const;
  // How much to read at once, so as not to overshoot a small queue by much.
  std::size_t room() const;

 private:
  bool is_overfull(const Destination& database) const;
  bool shed_if_full(const SpoolWrite::Part& part);

  Listener& listener_;
  Appender& appender_;
  const Input input_;
};

}  // namespace spillway
