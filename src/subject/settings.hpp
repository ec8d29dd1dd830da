#pragma once

#include <cstdint>
#include <optional>

#include "base/duration.hpp"
#include "scenario/program.hpp"

namespace locktest {

struct Faults {
  std::array<double, fault_names.size()> chances{};  // that a request meets each, by Fault
  Duration pause = std::chrono::seconds(1);
  bool lacks_chance = false;  // one was named without it, as only a search can take it
  int64_t only_user = 0;      // if no other user is to meet them

  [[nodiscard]] std::vector<Fault> asked_for() const {
    std::vector<Fault> faults;
    for (size_t i = 0; i < chances.size(); ++i) {
      if (chances[i] > 0) faults.push_back(static_cast<Fault>(i));
    }
    return faults;
  }
};

// The application and its conditions, for one run.
struct Settings {
  int64_t users = 1200;
  int workers = 32;
  int64_t seed = 1;
  Duration time_limit = std::chrono::minutes(10);

  int instances = 1;
  int pool_size = 10;
  int lock_pool_size = 10;
  Duration pool_timeout = std::chrono::seconds(30);  // 0 is no limit, as in HikariCP
  Duration lock_timeout = std::chrono::seconds(3);
  Duration lease = std::chrono::seconds(30);
  std::optional<Duration> row_lock_timeout;
  std::optional<Isolation> isolation;
  bool counts_changed_rows = false;

  double rate = 0;  // 0: each worker starts a request as soon as it is free
  std::optional<Duration> duration;
  bool users_given = false;  // else a duration alone ends the run
  Duration latency{};
  Faults faults;
  bool real_time = false;

  // In a search, sleeps take no time unless SQL reads the clock, and a lease runs out only by a fault.
  bool in_search = false;
  bool reorders_everything = false;  // no operation counts as private
  int64_t fences_before = 0;         // the fencing tokens that earlier requests used up

  // A pool that the strategy never borrows from is not opened.
  [[nodiscard]] int size_of(PoolKind pool, const Traits& traits) const {
    if (traits.connections[index_of(pool)] == 0) return 0;
    return pool == PoolKind::main ? pool_size : lock_pool_size;
  }

  [[nodiscard]] int connections(const Traits& traits) const {
    return instances * (size_of(PoolKind::main, traits) + size_of(PoolKind::lock, traits)) + deciders(traits);
  }

  // The connections that work out `if` and `let`.
  [[nodiscard]] int deciders(const Traits& traits) const { return traits.decides ? std::min(workers, 8) : 0; }

  [[nodiscard]] int workers_per_instance() const { return (workers + instances - 1) / instances; }
};

}  // namespace locktest
