#include "search/rehearsal.hpp"

namespace locktest::search {

bool is_repeatable(Judge& judge, const CaseMaker& maker) {
  constexpr size_t most_runs = 5;
  for (const Path& path : maker.paths()) {
    std::optional<std::vector<Outcome>> outcomes;
    std::vector<Hash> statements;
    do {
      const Trace trace = judge.run_in_turn(maker.alike(path)).trace;
      Hash& sent = statements.emplace_back();
      for (const Event& event : trace.history) {
        if (event.type == Event::Type::sent) sent = mix(sent, event.worker, event.operation.kind);
      }
      if (outcomes.value_or(trace.outcomes) != trace.outcomes || statements.size() > most_runs) return false;
      outcomes = trace.outcomes;
    } while (std::count(statements.begin(), statements.end(), statements.back()) < 2);
  }
  return true;
}

std::vector<size_t> set_ids_apart(Judge& judge, CaseMaker& maker) {
  const std::vector<size_t> rare = maker.rare_variables();
  const auto fails_serially = [&] {
    return std::any_of(maker.paths().begin(), maker.paths().end(),
                       [&](const Path& path) { return judge.run_in_turn(maker.alike(path)).verdict != Verdict::ok; });
  };
  std::vector<size_t> ids;
  if (rare.empty() || !fails_serially()) return ids;
  for (const size_t variable : rare) maker.set_apart(variable, true);
  const bool fails_anyway = fails_serially();
  for (const size_t variable : rare) {
    maker.set_apart(variable, false);
    if (fails_anyway || !fails_serially()) continue;
    maker.set_apart(variable, true);
    ids.push_back(variable);
  }
  return ids;
}

}  // namespace locktest::search
