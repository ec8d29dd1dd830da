#pragma once

#include <map>
#include <set>
#include <variant>
#include <vector>

#include "scenario/program.hpp"

namespace locktest {

// One way through the one-ofs of a strategy, and what a request that takes it can use and come to.
struct Path {
  std::vector<int64_t> branches;  // by Program::choices
  std::set<Slot> slots;
  std::set<Slot> slots_outside_sql;  // as in the name of a lock
  std::set<Outcome> outcomes;        // those that its steps name, a lock's timeout aside
  std::set<const Statement*> statements;
  std::multimap<std::variant<Outcome, const Statement*>, const Statement*> guards;  // whose result leads there
  std::set<std::pair<const Statement*, bool>> reactions;  // to its finding rows, or none; for a call, to its going well
  bool sends_http = false;
};

// Stops once there are more than `most`.
std::vector<Path> paths_of(const Program& program, size_t most);

}  // namespace locktest
