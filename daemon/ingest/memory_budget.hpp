#pragma once

#include <algorithm>
#include <boost/intrusive/list.hpp>
#include <functional>
#include <utility>

#include "base/units.hpp"

namespace spillway {

// What unfinished lines and request bodies may hold, all together. Past it, whoever holds the most must let
// go, so that nobody can starve the others by sending a lot and then nothing.
class MemoryBudget {
 public:
  class Claim : public boost::intrusive::list_base_hook<> {
   public:
    // `evict` must lower the claim.
    Claim(MemoryBudget& budget, std::function<void()> evict) : budget_(budget), evict_(std::move(evict)) {
      budget_.claims_.push_back(*this);
    }
    Claim(const Claim&) = delete;
    ~Claim() {
      set(0);
      budget_.claims_.erase(budget_.claims_.iterator_to(*this));
    }

    void set(std::size_t bytes) { budget_.used_ += bytes - std::exchange(bytes_, bytes); }

   private:
    friend MemoryBudget;
    MemoryBudget& budget_;
    std::function<void()> evict_;
    std::size_t bytes_ = 0;
  };

  static constexpr std::size_t limit = 40_MiB;
  // One claim may pass the limit while all the others hold no more than this. Its own listener bounds it.
  static constexpr std::size_t room_for_others = 8_MiB;

  void enforce() {
    while (used_ > limit) {
      Claim& largest = *std::ranges::max_element(claims_, {}, &Claim::bytes_);
      if (used_ - largest.bytes_ <= room_for_others) return;
      largest.evict_();
    }
  }

 private:
  std::size_t used_ = 0;
  boost::intrusive::list<Claim> claims_;
};

}  // namespace spillway
