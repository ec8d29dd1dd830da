#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "base/clock.hpp"
#include "result/result.hpp"
#include "subject/settings.hpp"

namespace locktest::load {

// Hands out the users of a run: as fast as they are asked for, or at the seeded times of a Poisson process.
class Queue {
 public:
  struct Arrival {
    int64_t user = 0;
    std::optional<Duration> planned;
  };

  Queue(const Settings& settings, const Clock& clock) : settings_(settings), clock_(clock) {}

  std::optional<Arrival> next();

  // For an open-loop run that is over.
  [[nodiscard]] Arrivals summary(const Latency& queue_wait) const;

 private:
  const Settings& settings_;
  const Clock& clock_;
  std::atomic<int64_t> handed_out_ = 0;
  std::mutex mutex_;
  Duration last_planned_{};
  Duration last_started_{};
};

// The number of users that the run will serve, or `settings.users` where only the run itself can tell.
int64_t planned_users(const Settings& settings);

}  // namespace locktest::load
