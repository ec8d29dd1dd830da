#pragma once

#include <functional>

#include "database/database.hpp"
#include "subject/subject.hpp"

namespace locktest::load {

struct Progress {
  int64_t completed = 0;
  double fraction = 0;
  Duration stalled_for{};  // since a request last ended
  Names waits;             // what the workers wait for, once the run has stalled
};

// Races the users from fresh data on fresh connections, and fills in what `run` measured. A signal or the time limit
// gives a partial run. `on_progress` is called on this thread about ten times a second.
void run(Database& database, Subject& subject, const Program& program, Settings settings,
         const std::function<void(const Progress&)>& on_progress, Run& run);

}  // namespace locktest::load
