#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/hash.hpp"
#include "base/locking.hpp"
#include "base/wait_graph.hpp"
#include "simulator/waits.hpp"

namespace locktest {

// A bid for a lock.
struct Claim {
  LockKind kind = LockKind::named;
  std::string name;
  int worker = 0;
  int instance = 0;
  uint64_t owner = 0;  // the connection for a named lock, else the worker

  // A mutex excludes only within its instance.
  [[nodiscard]] std::tuple<LockKind, int, std::string> key() const {
    return {kind, kind == LockKind::mutex ? instance : 0, name};
  }
};

// Who holds and who waits for each lock, as far as the server and Redis have answered. A mutex exists only here.
class LockTable {
 public:
  struct Hold {
    uint64_t owner = 0;
    int worker = 0;
    int depth = 0;
  };

  explicit LockTable(Waits& waits) : waits_(waits) {}

  void grant(const Claim& claim);
  // A mutex goes to its first waiter.
  void release(const Claim& claim);
  void forget_connection(uint64_t connection);
  [[nodiscard]] std::optional<Hold> holder(const Claim& claim) const;

  bool take_mutex(const Claim& claim, Duration deadline);

  // Around a wait that happens elsewhere: in the server, or on Redis's messages.
  void enqueue(const Claim& claim, Duration deadline);
  void dequeue(const Claim& claim);
  void await_release(const Claim& claim, Duration deadline);
  void announce_release(const std::string& lease);

  // False while a lease runs down, or while the server may be about to grant a named lock.
  [[nodiscard]] bool is_still(const Waits::Guard& guard) const;
  // Among the connections that wait for named locks.
  [[nodiscard]] WaitGraph named_waits(const Waits::Guard& guard) const;
  [[nodiscard]] uint64_t waiting_connection(const Waits::Guard& guard, int worker) const;

 private:
  struct Waiter {
    uint64_t owner = 0;
    int worker = 0;
    int instance = 0;
  };

  struct Record {
    std::optional<Hold> hold;
    std::vector<Waiter> waiters;
  };

  using Records = std::map<std::tuple<LockKind, int, std::string>, Record>;

  void drop_if_unused(Records::iterator record);
  void signal_one_waiter(const Waits::Guard& guard, Record& record, int instance);

  Waits& waits_;
  Records records_;
};

}  // namespace locktest
