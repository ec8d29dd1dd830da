#pragma once

#include <map>
#include <set>

#include "base/duration.hpp"
#include "sql/statement.hpp"

namespace locktest::application {

// What the executions so far have shown of how the application goes about a request. A null statement stands for the
// start of a call.
struct Pace {
  // The first executions are serial, and wait long enough to see what the application does unasked.
  [[nodiscard]] bool is_learning() const { return executions <= 2; }

  int executions = 0;
  std::map<const Statement*, Duration> gaps;  // the longest that it took after that statement to do something
  std::map<const Statement*, std::set<const Statement*>> successors;
  bool sends_in_parallel = false;
  Duration late_gap{};  // the longest that a statement came after its request was answered
  RealClock::time_point last_answer;
};

}  // namespace locktest::application
