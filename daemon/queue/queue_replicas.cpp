// A queue among replicas. While its server is down, it may give up the lines that another replica has stored.

#include <random>

#include "queue/queue.hpp"

namespace spillway {
namespace {

SharedLines::StretchId new_stretch_id() {
  std::random_device device;
  return std::uniform_int_distribution<SharedLines::StretchId>()(device);
}

}  // namespace

void Queue::set_other_replicas(std::vector<std::weak_ptr<Queue>> others) {
  shared_.end_stretch();
  Lock lock(mutex_);
  others_ = std::move(others);
  if (others_.empty()) stored_elsewhere_before_ = 0;
  update_room(std::move(lock));
}

void Queue::Append::share(std::span<const std::unique_ptr<Append>> appends) {
  const auto tail_of = [](const auto& append) { return append->queue_.log_.extent().position.tail; };
  const auto place_of = [&](const auto& append) {
    return append->queue_.shared_.next_place(tail_of(append), appends.size());
  };
  const std::optional<SharedLines::Place> place = place_of(appends.front());
  const bool are_in_step =
      place && std::ranges::all_of(appends, [&](const auto& it) { return place_of(it) == place; });
  const SharedLines::StretchId stretch = are_in_step ? place->stretch : new_stretch_id();
  for (const auto& append : appends) {
    const LineNumber tail = tail_of(append);
    append->queue_.shared_.add_shared({tail, tail + append->lines_}, stretch, appends.size());
    append->is_shared_ = true;
  }
}

void Queue::note_stall() {
  Lock lock(mutex_);
  is_down_ = true;
  update_room(std::move(lock));
}

void Queue::tell_other_replicas() {
  Lock lock(mutex_);
  const std::vector<std::weak_ptr<Queue>> others = others_;
  lock.unlock();
  for (const std::weak_ptr<Queue>& weak : others) {
    if (const auto other = weak.lock()) other->update_room(Lock(other->mutex_));
  }
}

void Queue::follow_other_replicas() {
  if (others_.empty() || !is_down_) return;
  LineNumber& line = stored_elsewhere_before_;
  line = std::max(line, account_.first_stored());
  for (LineNumber before = UINT64_MAX; std::exchange(before, line) != line;) {
    for (const std::weak_ptr<Queue>& weak : others_) {
      if (const auto other = weak.lock()) line = shared_.stored_by(other->shared_, line);
    }
  }
}

LineNumber Queue::droppable_before() const {
  if (spool_.drop_oldest) return UINT64_MAX;
  return is_down_ ? stored_elsewhere_before_ : 0;
}

}  // namespace spillway
