#pragma once

#include <deque>
#include <memory>

#include "database/database.hpp"
#include "simulator/batches.hpp"
#include "simulator/caller.hpp"
#include "simulator/pool.hpp"
#include "simulator/renewer.hpp"
#include "simulator/timekeeper.hpp"
#include "simulator/turns.hpp"

namespace locktest {

// What the runs of one program share.
struct Context {
  Database& database;
  const Program& program;
  std::optional<redis::Endpoint> redis;
  std::map<int64_t, Bindings> introductions;  // what `before` gave each user
  // Left by the last execution, which saves a search from connecting for each order.
  std::vector<std::unique_ptr<mysql::Connection>> spares;
};

// Who drives and watches a simulator.
struct Surroundings {
  History& history;
  Turns& turns;
  Footprints* footprints = nullptr;
  Caller* caller = nullptr;
};

// The simulated application for one run: its pools, locks and batches.
class Simulator {
 public:
  Simulator(Context& its_context, Settings its_settings, const Surroundings& its_surroundings);

  [[nodiscard]] int instance_of(int worker) const { return worker % settings.instances; }
  Pool& pool(int worker, PoolKind kind) {
    return pools_[static_cast<size_t>(instance_of(worker)) * 2 + index_of(kind)];
  }

  // Connections are otherwise opened when they are first borrowed.
  void fill_pools();
  void open(Pooled& pooled);
  void use_spares() { spares_ = std::exchange(context.spares, {}); }
  void leave_spares();

  // Runs the query of an `if` or a `let`, on no pool's connection.
  mysql::Reply decide(int worker, const std::string& sql);

  // The workers that an operation would wait for, and for a named lock the connection that holds it.
  struct Obstacle {
    std::vector<int> workers;
    uint64_t connection = 0;
  };
  Obstacle obstacle(int worker, const Operation& operation);

  // Ends every wait, here and in the server. Any thread may call it.
  void abort();

  Context& context;
  const Program& program;
  const Settings settings;
  const Surroundings surroundings;
  const std::string lock_prefix;
  const Isolation isolation;
  const bool keeps_session_state;
  const bool pools_are_private;  // nobody ever waits for a connection, and it does not matter which one they get

  Waits waits;
  LockTable locks{waits};
  Timekeeper timekeeper{waits, locks};
  Batches batches{waits};
  std::unique_ptr<redis::Leases> leases;
  std::unique_ptr<Renewer> renewer;
  std::atomic<int64_t> last_fence;

 private:
  struct Decider {
    std::mutex mutex;
    std::unique_ptr<mysql::Connection> connection;
  };

  std::deque<Pool> pools_;
  std::deque<Decider> deciders_;
  std::vector<std::unique_ptr<mysql::Connection>> spares_;
};

}  // namespace locktest
