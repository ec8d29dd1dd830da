#include "simulator/waits.hpp"

#include <utility>

namespace locktest {

void Waits::begin(const Guard& /*guard*/, int worker, Kind kind, Duration deadline) {
  slot(worker).kind = kind;
  slot(worker).deadline = deadline;
  if (kind >= Kind::idle && --moving_ == 0) on_all_idle();
}

void Waits::end(const Guard& /*guard*/, int worker) {
  Slot& ended = slot(worker);
  if (std::exchange(ended.kind, Kind::none) >= Kind::idle) ++moving_;
  ended.deadline = forever;
  ended.overtaken = false;
}

bool Waits::park(Guard& guard, int worker, Kind kind, Duration deadline) {
  Slot& own = slot(worker);
  if (!own.signalled) begin(guard, worker, kind, deadline);
  while (!own.signalled && !aborted_ && clock.now() < deadline) {
    if (deadline >= forever) {
      own.wakeup.wait(guard);
    } else {
      own.wakeup.wait_for(guard, deadline - clock.now());
    }
  }
  end(guard, worker);
  if (aborted_) throw Interrupted();
  return std::exchange(own.signalled, false);
}

// The worker counts as moving from here on, not from when its thread gets to run.
void Waits::wake(const Guard& guard, int worker) {
  slot(worker).signalled = true;
  end(guard, worker);
  slot(worker).wakeup.notify_one();
}

void Waits::sleep_until(int worker, Duration time) {
  Guard guard = lock();
  park(guard, worker, Kind::busy, time);
}

void Waits::retire() {
  const Guard guard = lock();
  if (--moving_ == 0) on_all_idle();
}

void Waits::abort() {
  const Guard guard = lock();
  aborted_ = true;
  for (auto& each : slots_) each.wakeup.notify_one();
  on_all_idle();
}

}  // namespace locktest
