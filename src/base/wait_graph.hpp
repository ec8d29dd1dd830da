#pragma once

#include <cstdint>
#include <map>
#include <set>

namespace locktest {

// Who waits for whom.
class WaitGraph {
 public:
  void add(uint64_t waiter, uint64_t holder) { edges_[waiter].insert(holder); }

  // The waiters that lie on a circle.
  [[nodiscard]] std::set<uint64_t> circled() const {
    std::set<uint64_t> found;
    for (const auto& [waiter, holders] : edges_) {
      if (reached_from(waiter).contains(waiter)) found.insert(waiter);
    }
    return found;
  }

  // Whether there is a circle that waits for nobody who could still move.
  [[nodiscard]] bool has_closed_circle() const {
    for (const uint64_t waiter : circled()) {
      bool closed = true;
      for (const uint64_t holder : reached_from(waiter)) closed = closed && edges_.contains(holder);
      if (closed) return true;
    }
    return false;
  }

 private:
  [[nodiscard]] std::set<uint64_t> reached_from(uint64_t waiter) const {
    std::set<uint64_t> reached;
    for (std::set<uint64_t> next{waiter}; !next.empty();) {
      const auto holders = edges_.find(next.extract(next.begin()).value());
      if (holders == edges_.end()) continue;
      for (const uint64_t holder : holders->second) {
        if (reached.insert(holder).second) next.insert(holder);
      }
    }
    return reached;
  }

  std::map<uint64_t, std::set<uint64_t>> edges_;
};

}  // namespace locktest
