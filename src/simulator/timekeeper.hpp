#pragma once

#include "simulator/lock_table.hpp"

namespace locktest {

// Moves the clock to the next deadline whenever nothing else can happen, and delivers the timeouts that this brings
// forward. Wherever there is doubt that everything is stuck, it waits.
class Timekeeper {
 public:
  Timekeeper(Waits& waits, const LockTable& locks);

  // Until the waits are aborted. `cancel` ends a connection's wait in the server.
  void run(const std::function<void(uint64_t connection)>& cancel);

  // After a wait in the server: whether it was sent a KILL QUERY, which by then cannot hit the next statement.
  bool was_cancelled(int worker);

 private:
  struct Cancellation {
    bool under_way = false;
    bool sent = false;
    Duration next{};
  };

  void skip_if_stuck(const Waits::Guard& guard);
  [[nodiscard]] Duration due_at(int worker);
  void deliver_timeout(Waits::Guard& guard, int worker, const std::function<void(uint64_t)>& cancel);

  Waits& waits_;
  const LockTable& locks_;
  std::vector<Cancellation> cancellations_;
  std::condition_variable all_idle_;
};

}  // namespace locktest
