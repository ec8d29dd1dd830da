#pragma once

#include <atomic>

#include "base/stop.hpp"
#include "mysql/scratch.hpp"
#include "result/result.hpp"
#include "scenario/bindings.hpp"

namespace locktest {

// The scratch database as a scenario sees it: its setup before the requests, and its checks after them.
class Database {
 public:
  Database(mysql::Server& its_server, mysql::Scratch& its_scratch, Stop& its_stop)
      : server(its_server), scratch(its_scratch), stop(its_stop) {}

  // Refuses a scenario that could reach another database of the server. Throws UsageError.
  void admit(const Program& program) const;

  // Runs setup statements on the data as it is.
  void load(const std::vector<Setup>& parts, const Program& program, int64_t users) const;

  // Both wait until the server has settled every transaction whose connection was lost.
  [[nodiscard]] Fields observe(const Program& program, const Tally& tally, int64_t users) const;
  [[nodiscard]] Inspection inspect(const Program& program, const Tally& tally, int64_t users) const;

  // Throws Interrupted after a signal, or once a TimeLimit has run out.
  void check() const;

  mysql::Server& server;
  mysql::Scratch& scratch;
  Stop& stop;
  std::atomic<bool> out_of_time = false;
};

// Whether running the statement again changes nothing.
bool is_repeatable(const Statement& statement);

// Throws what a failed statement of the scenario amounts to: the scenario's fault, or the server's.
[[noreturn]] void fail_statement(const Statement& statement, const mysql::Error& error);

}  // namespace locktest
