#include "search/coverage.hpp"

namespace locktest::search {

void Coverage::add(const Trace& trace, const Program& program, bool values_are_equal) {
  for (const Outcome outcome : trace.outcomes) any_success_ = any_success_ || program.is_success(outcome);
  Events statements;
  Course everyone;
  std::optional<int> first;
  for (const Event& event : trace.history) {
    everyone.add(event, program);
    if (event.type == Event::Type::incident && event.incident >= Incident::holder_killed) {
      faults_.insert(static_cast<Fault>(index_of(event.incident) - index_of(Incident::holder_killed)));
    }
    if (event.type != Event::Type::sent || event.operation.is_private) continue;
    if (!first) first = event.worker;
    if (event.operation.kind != Operation::Kind::call && program.application) statements.push_back(event);
  }
  reached_.merge(everyone.reached);
  if (values_are_equal && is_serial(trace.history)) {
    reached_first_.merge(course_of(trace.history, first.value_or(0), program).reached);
  }
  hidden_waits_ = hidden_waits_ || (trace.hidden_waits && !trace.irregular);
  interleaved_ = interleaved_ || !is_serial(statements);
}

Names Coverage::unreached(const std::vector<Path>& paths, const Program& program) const {
  std::set<std::string> names;
  for (const Path& path : paths) {
    for (const Goal& goal : goals_of(path, program)) {
      if (!goal.name.empty() && !reached_.contains(goal.key)) names.insert(goal.name);
    }
  }
  return {names.rbegin(), names.rend()};  // the outcomes first
}

}  // namespace locktest::search
