#include "simulator/renewer.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace locktest {

Renewer::Renewer(redis::Leases& leases) : leases_(leases), thread_([this] { run(); }) {}

Renewer::~Renewer() {
  {
    const std::lock_guard guard(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Renewer::keep(const std::string& token, const std::string& name, Duration lease) {
  const std::lock_guard guard(mutex_);
  const auto due = RealClock::now() + lease / 3;
  kept_[token] = {name, lease, false, due};
  if (due < next_look_) changed_.notify_one();
}

void Renewer::drop(const std::string& token) {
  const std::lock_guard guard(mutex_);
  kept_.erase(token);
}

void Renewer::freeze(const std::string& token, bool frozen) {
  const std::lock_guard guard(mutex_);
  if (const auto kept = kept_.find(token); kept != kept_.end()) kept->second.frozen = frozen;
}

void Renewer::run() try {
  std::unique_lock guard(mutex_);
  while (!closing_) {
    const auto now = RealClock::now();
    const auto first = std::min_element(kept_.begin(), kept_.end(),
                                        [](const auto& a, const auto& b) { return a.second.due < b.second.due; });
    next_look_ = first == kept_.end() ? now + std::chrono::seconds(1) : first->second.due;
    if (next_look_ > now) {
      changed_.wait_until(guard, next_look_);
      continue;
    }
    first->second.due = now + first->second.lease / 3;
    const auto [token, kept] = *first;
    guard.unlock();
    if (!kept.frozen) leases_.renew(kept.name, token, kept.lease);
    guard.lock();
  }
} catch (const EnvironmentError&) {
  return;  // the holder's release will fail too, and report it
}

}  // namespace locktest
