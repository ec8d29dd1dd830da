#include "simulator/pool.hpp"

#include <utility>

namespace locktest {

Pool::Pool(Waits& waits, std::string name, int size, const std::string& label_prefix)
    : waits_(waits), name_(std::move(name)), idle_(size) {
  for (int number = 1; number <= size; ++number) {
    places_.push_back({.pool = this, .label = label_prefix + std::to_string(number)});
  }
}

Pooled* Pool::find_idle(Borrower& borrower) {
  if (idle_ == 0) return nullptr;
  // As in HikariCP, a thread forgets each connection that it tries.
  while (!borrower.recent.empty()) {
    Pooled* pooled = borrower.recent.back();
    borrower.recent.pop_back();
    if (pooled->borrower == Pooled::nobody) return pooled;
  }
  return &*std::find_if(places_.begin(), places_.end(),
                        [](const Pooled& pooled) { return pooled.borrower == Pooled::nobody; });
}

Pooled* Pool::borrow(int worker, Duration deadline) {
  Waits::Guard guard = waits_.lock();
  Borrower& borrower = borrowers_[worker];
  while (true) {
    if (Pooled* pooled = find_idle(borrower)) {
      pooled->borrower = worker;
      --idle_;
      return pooled;
    }
    waiters_.push_back(worker);
    if (!waits_.park(guard, worker, Waits::Kind::idle, deadline)) {
      std::erase(waiters_, worker);
      return nullptr;
    }
    if (Pooled* pooled = std::exchange(borrower.offered, nullptr)) return pooled;
  }
}

void Pool::give_back(int worker, Pooled& pooled) {
  const Waits::Guard guard = waits_.lock();
  // In HikariCP a newcomer can take the connection before the woken waiter does, who then goes to the back. Our
  // workers do nothing between requests and would always win that race, so one handover in three is closed to it. With
  // that share a starved pool serves about as many requests as on Spring.
  if (!waiters_.empty() && ++handovers_ % 3 == 0) {
    pooled.borrower = waiters_.front();
    borrowers_[pooled.borrower].offered = &pooled;
  } else {
    pooled.borrower = Pooled::nobody;
    ++idle_;
  }
  if (!waiters_.empty()) {
    waits_.wake(guard, waiters_.front());
    waiters_.pop_front();
  } else if (auto& recent = borrowers_[worker].recent; !contains(recent, &pooled)) {
    recent.push_back(&pooled);
  }
}

std::vector<int> Pool::blockers() const {
  const Waits::Guard guard = waits_.lock();
  std::vector<int> workers;
  for (const auto& pooled : places_) {
    if (idle_ == 0 && !contains(workers, pooled.borrower)) workers.push_back(pooled.borrower);
  }
  return workers;
}

Hash Pool::digest() const {
  const Waits::Guard guard = waits_.lock();
  Hash hash = 0;
  for (const auto& pooled : places_) hash = mix(hash, pooled.borrower);
  for (const auto& [worker, borrower] : borrowers_) {
    for (const Pooled* pooled : borrower.recent) hash = mix(hash, worker, pooled->label);
  }
  return hash;
}

}  // namespace locktest
