#include "simulator/lock_table.hpp"

#include <set>
#include <utility>

namespace locktest {

using Guard = Waits::Guard;

void LockTable::drop_if_unused(Records::iterator record) {
  if (!record->second.hold && record->second.waiters.empty()) records_.erase(record);
}

void LockTable::grant(const Claim& claim) {
  const Guard guard = waits_.lock();
  auto& hold = records_[claim.key()].hold;
  hold = {claim.owner, claim.worker, hold && hold->owner == claim.owner ? hold->depth + 1 : 1};
}

void LockTable::release(const Claim& claim) {
  const Guard guard = waits_.lock();
  const auto record = records_.find(claim.key());
  if (record == records_.end()) return;
  auto& [hold, waiters] = record->second;
  if (!hold || hold->owner != claim.owner || --hold->depth > 0) return;
  hold.reset();
  if (claim.kind != LockKind::mutex || waiters.empty()) return drop_if_unused(record);
  hold = {waiters[0].owner, waiters[0].worker, 1};
  waits_.wake(guard, waiters[0].worker);
  waiters.erase(waiters.begin());
}

void LockTable::forget_connection(uint64_t connection) {
  const Guard guard = waits_.lock();
  for (auto next = records_.begin(); next != records_.end() && std::get<LockKind>(next->first) == LockKind::named;) {
    const auto record = next++;
    if (record->second.hold && record->second.hold->owner == connection) record->second.hold.reset();
    drop_if_unused(record);
  }
}

std::optional<LockTable::Hold> LockTable::holder(const Claim& claim) const {
  const Guard guard = waits_.lock();
  const auto record = records_.find(claim.key());
  return record == records_.end() ? std::nullopt : record->second.hold;
}

bool LockTable::take_mutex(const Claim& claim, Duration deadline) {
  Guard guard = waits_.lock();
  if (waits_.aborted()) throw Interrupted();
  Record& record = records_[claim.key()];
  if (!record.hold) {
    record.hold = {claim.owner, claim.worker, 1};
    return true;
  }
  record.waiters.push_back({claim.owner, claim.worker});
  if (waits_.park(guard, claim.worker, Waits::Kind::idle, deadline)) return true;
  std::erase_if(record.waiters, [&](const Waiter& waiter) { return waiter.worker == claim.worker; });
  return false;
}

void LockTable::enqueue(const Claim& claim, Duration deadline) {
  const Guard guard = waits_.lock();
  if (waits_.aborted()) throw Interrupted();
  records_[claim.key()].waiters.push_back({claim.owner, claim.worker, claim.instance});
  if (claim.kind == LockKind::named) waits_.begin(guard, claim.worker, Waits::Kind::in_server, deadline);
}

void LockTable::dequeue(const Claim& claim) {
  const Guard guard = waits_.lock();
  waits_.end(guard, claim.worker);
  const auto record = records_.try_emplace(claim.key()).first;
  std::erase_if(record->second.waiters, [&](const Waiter& waiter) { return waiter.worker == claim.worker; });
  // A message that this waiter has not used belongs to the next.
  if (std::exchange(waits_.slot(claim.worker).signalled, false) && !record->second.hold) {
    signal_one_waiter(guard, record->second, claim.instance);
  }
  drop_if_unused(record);
}

void LockTable::await_release(const Claim& claim, Duration deadline) {
  Guard guard = waits_.lock();
  if (!waits_.park(guard, claim.worker, Waits::Kind::busy, deadline)) return;
  auto& waiters = records_[claim.key()].waiters;  // it has had its turn
  std::erase_if(waiters, [&](const Waiter& waiter) { return waiter.worker == claim.worker; });
  waiters.push_back({claim.owner, claim.worker, claim.instance});
}

void LockTable::signal_one_waiter(const Guard& guard, Record& record, int instance) {
  for (const Waiter& waiter : record.waiters) {
    if (waiter.instance == instance && !waits_.slot(waiter.worker).signalled) return waits_.wake(guard, waiter.worker);
  }
}

// As with Redisson, a message wakes one waiter in each instance.
void LockTable::announce_release(const std::string& lease) {
  const Guard guard = waits_.lock();
  const auto record = records_.find({LockKind::redis, 0, lease});
  if (record == records_.end()) return;
  std::set<int> instances;
  for (const Waiter& waiter : record->second.waiters) instances.insert(waiter.instance);
  for (const int instance : instances) signal_one_waiter(guard, record->second, instance);
}

bool LockTable::is_still(const Guard& /*guard*/) const {
  for (const auto& [key, record] : records_) {
    if (std::get<LockKind>(key) == LockKind::redis) return false;
    if (std::get<LockKind>(key) != LockKind::named) continue;
    for (const Waiter& waiter : record.waiters) {
      if (!record.hold || record.hold->owner == waiter.owner) return false;
    }
  }
  return true;
}

WaitGraph LockTable::named_waits(const Guard& /*guard*/) const {
  WaitGraph graph;
  for (const auto& [key, record] : records_) {
    if (std::get<LockKind>(key) != LockKind::named || !record.hold) continue;
    for (const Waiter& waiter : record.waiters) graph.add(waiter.owner, record.hold->owner);
  }
  return graph;
}

uint64_t LockTable::waiting_connection(const Guard& /*guard*/, int worker) const {
  for (const auto& [key, record] : records_) {
    for (const Waiter& waiter : record.waiters) {
      if (waiter.worker == worker) return waiter.owner;
    }
  }
  return 0;
}

}  // namespace locktest
