#pragma once

#include <atomic>

#include "base/duration.hpp"

namespace locktest {

// The application's time: real time, unless it is stopped, and whatever was skipped. Any thread may read it.
class Clock {
 public:
  [[nodiscard]] Duration now() const { return (running_ ? RealClock::now() - start_ : Duration()) + skipped(); }
  [[nodiscard]] Duration skipped() const { return skipped_.load(std::memory_order_relaxed); }

  void start() {
    start_ = RealClock::now();
    running_ = true;
  }

  void skip_to(Duration time) { skipped_ = skipped() + std::max(time - now(), Duration::zero()); }

 private:
  RealClock::time_point start_;
  std::atomic<bool> running_ = false;
  std::atomic<Duration> skipped_{};
};

}  // namespace locktest
