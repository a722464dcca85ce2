#pragma once

#include <atomic>
#include <memory>

namespace spillway {

// Limits how many calls of one kind are under way. Any thread may call it.
class Places {
 public:
  // The place is free again when the last copy of this is gone.
  using Place = std::shared_ptr<void>;

  explicit Places(int count) : free_(count) {}

  // Null if all are taken.
  Place take() {
    const bool was_free = free_-- > 0;
    Place place(this, [this](void* /*places*/) { ++free_; });
    return was_free ? std::move(place) : nullptr;
  }

 private:
  std::atomic<int> free_;
};

}  // namespace spillway
