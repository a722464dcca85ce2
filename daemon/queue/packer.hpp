#pragma once

#include "base/throttle.hpp"
#include "net/loop.hpp"
#include "queue/queue.hpp"

namespace spillway {

// Has a worker compress those segments of one spool that will have to wait. While there are plain ones, it
// looks at the writer's rate now and then, and leaves alone what will be sent soon. Any thread may call it.
class Packer : public std::enable_shared_from_this<Packer> {
 public:
  // The loop keeps the time.
  Packer(std::string name, std::shared_ptr<Queue> queue, Loop& loop, Executor& worker);

  void note_change();

 private:
  // These need the lock.
  void look_later(const QueueStats& now);
  void start_packing();

  void look();
  void pack_one();

  const std::string name_;
  const std::shared_ptr<Queue> queue_;
  Loop& loop_;
  Executor& worker_;

  // How many lines had come and gone.
  struct Traffic {
    std::uint64_t received = 0;
    std::uint64_t sent = 0;
    std::uint64_t expired = 0;

    explicit Traffic(const QueueStats& stats);
  };
  struct Plan {
    LineNumber from = 0;  // The lines from here on will wait.
    SegmentLog::Input input = SegmentLog::Input::flowing;
  };

  std::mutex mutex_;                     // Guards all below. It is taken before the queue's.
  std::optional<Traffic> at_last_look_;  // Set while the next look is to come.
  std::optional<Plan> plan_;             // It holds until then.
  bool is_packing_ = false;
  Throttle complaints_;
};

}  // namespace spillway
