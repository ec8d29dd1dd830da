#include "database/evidence.hpp"

#include "check/deadlock.hpp"
#include "database/schema_reader.hpp"
#include "database/waits.hpp"

namespace locktest {

Evidence gather_evidence(const SymptomChecker& checker, const Settings& settings, Database& database) {
  Evidence evidence = checker.evidence();
  evidence.workers_per_instance = settings.workers_per_instance();
  evidence.pool_size = settings.pool_size;
  evidence.instances = settings.instances;
  const auto is_deadlock = [](const ErrorSample& error) { return error.code == row_deadlock_error; };
  if (std::any_of(evidence.errors.begin(), evidence.errors.end(), is_deadlock) && !database.stop.requested()) {
    evidence.deadlock = last_deadlock(database.server, database.scratch.name());
    explain_deadlock(evidence.deadlock, checker.predecessors(), read_schema(database.scratch));
  }
  return evidence;
}

}  // namespace locktest
