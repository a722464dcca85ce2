#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <thread>

#include "bench/time.hpp"

namespace spillway::bench {

// The highest value of a figure whose peak nobody records. It is sampled, so a brief spike can escape.
class Peak {
 public:
  explicit Peak(std::function<double()> sample, Seconds period = 10ms)
      : highest_(std::async(std::launch::async, [this, read = std::move(sample), period] {
          double highest = read();
          while (!finished_) {
            std::this_thread::sleep_for(period);
            highest = std::max(highest, read());
          }
          return highest;
        })) {}

  ~Peak() { finished_ = true; }

  // Throws what a sample threw.
  double finish() {
    finished_ = true;
    return highest_.get();
  }

 private:
  std::atomic<bool> finished_ = false;
  std::future<double> highest_;
};

}  // namespace spillway::bench
