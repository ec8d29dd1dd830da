#pragma once

#include "check/symptoms.hpp"

namespace locktest {

// Adds to the server's report of a deadlock where its statements stand, and which ones took the locks.
void explain_deadlock(std::vector<DeadlockMember>& circle, const SymptomChecker::Predecessors& predecessors,
                      const Schema& schema);

}  // namespace locktest
