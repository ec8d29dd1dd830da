#include "simulator/timekeeper.hpp"

#include <utility>

namespace locktest {

Timekeeper::Timekeeper(Waits& waits, const LockTable& locks)
    : waits_(waits), locks_(locks), cancellations_(static_cast<size_t>(waits.workers())) {
  waits_.on_all_idle = [this] {
    if (waits_.aborted() || locks_.is_still({})) all_idle_.notify_one();
  };
}

void Timekeeper::skip_if_stuck(const Waits::Guard& guard) {
  if (!waits_.all_idle(guard) || !locks_.is_still(guard)) return;
  Duration earliest = forever;
  for (int worker = 0; worker < waits_.workers(); ++worker) earliest = std::min(earliest, waits_.slot(worker).deadline);
  // The server ends a circle of named locks by itself.
  if (earliest >= forever || earliest <= waits_.clock.now() || !locks_.named_waits(guard).circled().empty()) return;
  waits_.clock.skip_to(earliest);
  for (int worker = 0; worker < waits_.workers(); ++worker) {
    waits_.slot(worker).overtaken = waits_.slot(worker).kind >= Waits::Kind::idle;
  }
}

Duration Timekeeper::due_at(int worker) {
  const Waits::Slot& slot = waits_.slot(worker);
  return slot.overtaken ? std::max(slot.deadline, cancellations_[static_cast<size_t>(worker)].next) : forever;
}

void Timekeeper::deliver_timeout(Waits::Guard& guard, int worker, const std::function<void(uint64_t)>& cancel) {
  Waits::Slot& slot = waits_.slot(worker);
  if (slot.kind != Waits::Kind::in_server) {
    slot.overtaken = false;
    return slot.wakeup.notify_one();
  }
  const uint64_t connection = locks_.waiting_connection(guard, worker);
  Cancellation& cancellation = cancellations_[static_cast<size_t>(worker)];
  cancellation = {.under_way = true, .sent = true};
  guard.unlock();
  cancel(connection);
  guard.lock();
  // The KILL is lost if it overtakes the GET_LOCK, so it is repeated until the wait has ended.
  cancellation = {.sent = true, .next = waits_.clock.now() + std::chrono::milliseconds(2)};
  slot.wakeup.notify_one();
}

void Timekeeper::run(const std::function<void(uint64_t)>& cancel) {
  Waits::Guard guard = waits_.lock();
  while (!waits_.aborted()) {
    skip_if_stuck(guard);
    int first = 0;
    for (int worker = 1; worker < waits_.workers(); ++worker) first = due_at(worker) < due_at(first) ? worker : first;
    const Duration left = due_at(first) - waits_.clock.now();
    if (left <= Duration::zero()) {
      deliver_timeout(guard, first, cancel);
    } else {
      all_idle_.wait_for(guard, std::min<Duration>(left, std::chrono::seconds(1)));
    }
  }
}

bool Timekeeper::was_cancelled(int worker) {
  Waits::Guard guard = waits_.lock();
  Cancellation& cancellation = cancellations_[static_cast<size_t>(worker)];
  waits_.slot(worker).wakeup.wait(guard, [&] { return !cancellation.under_way || waits_.aborted(); });
  return std::exchange(cancellation, {}).sent;
}

}  // namespace locktest
