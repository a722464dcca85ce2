#pragma once

#include <algorithm>
#include <boost/intrusive/list.hpp>
#include <functional>
#include <utility>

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

  void set_limit(std::size_t bytes) { limit_ = bytes; }

  void enforce() {
    while (used_ > limit_) std::ranges::max_element(claims_, {}, &Claim::bytes_)->evict_();
  }

 private:
  std::size_t limit_ = 0;
  std::size_t used_ = 0;
  boost::intrusive::list<Claim> claims_;
};

}  // namespace spillway
