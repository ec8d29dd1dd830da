#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace locktest {

// Where the simulator's workers wait, and its clock. Its mutex guards whatever they can wait for.
class Waits {
 public:
  using Guard = std::unique_lock<std::mutex>;

  enum class Kind : uint8_t {
    none,
    busy,       // time alone, or something outside, can end it
    idle,       // only another worker or the deadline can end it
    in_server,  // as idle, but the thread is in a call to the server
  };

  struct Slot {
    Kind kind = Kind::none;
    Duration deadline = forever;
    bool signalled = false;  // what it waits for has come
    bool overtaken = false;  // the clock has skipped since it began, so its own timer is late
    std::condition_variable wakeup;
  };

  explicit Waits(int workers) : slots_(static_cast<size_t>(workers)), moving_(workers) {}

  [[nodiscard]] Guard lock() const { return Guard(mutex_); }
  [[nodiscard]] int workers() const { return static_cast<int>(slots_.size()); }
  Slot& slot(int worker) { return slots_[static_cast<size_t>(worker)]; }

  // Blocks until wake(), and is then true, or until the deadline. Throws Interrupted after abort().
  bool park(Guard& guard, int worker, Kind kind, Duration deadline);
  void wake(const Guard& guard, int worker);
  void sleep_until(int worker, Duration time);

  // Around a wait that does not park.
  void begin(const Guard& guard, int worker, Kind kind, Duration deadline);
  void end(const Guard& guard, int worker);

  void retire();
  void abort();
  [[nodiscard]] bool aborted() const { return aborted_; }
  [[nodiscard]] bool all_idle(const Guard& /*guard*/) const { return moving_ == 0; }

  Clock clock;
  std::function<void()> on_all_idle = [] {};  // called under the mutex, and on abort()

 private:
  mutable std::mutex mutex_;
  std::deque<Slot> slots_;
  int moving_;  // the workers that are neither done nor in an idle wait
  std::atomic<bool> aborted_ = false;
};

}  // namespace locktest
