#include "search/edges.hpp"

namespace locktest::search {
namespace {

// Whether it sets a bound on a count, a sum, a value that was read, or a column that the path assigns. A check
// that locks what it reads leaves no gap at the limit.
bool is_moving_limit(const Statement& guard, const Path& path) {
  const auto has = [](std::string_view text, std::string_view part) { return text.find(part) != std::string::npos; };
  if (!has(guard.text, " < ") && !has(guard.text, " > ") && !has(guard.text, "<= ") && !has(guard.text, ">= ")) {
    return false;
  }
  const auto reads_unlocked = [](const Statement* each) { return each->reads_table() && !each->locks_rows(); };
  if (!guard.reads_table()) return std::any_of(path.statements.begin(), path.statements.end(), reads_unlocked);
  if (guard.words.contains("count") || guard.words.contains("sum")) return true;
  if (guard.locks_rows()) return false;
  return std::any_of(path.statements.begin(), path.statements.end(), [&](const Statement* write) {
    const std::string sql = lower(one_line(write->text));
    const size_t set = std::min(sql.find(" set "), sql.size());
    const std::string assignments = sql.substr(set, sql.find(" where ", set) - set);
    return write->table == guard.table &&
           std::any_of(guard.words.begin(), guard.words.end(),
                       [&](const std::string& word) { return has(assignments, " " + word + " ="); });
  });
}

}  // namespace

std::set<Outcome> EdgeFinder::out_of_reach() const {
  std::set<Outcome> left = approached_;
  std::erase_if(left, [&](Outcome outcome) { return reached_.contains(outcome); });
  return left;
}

std::set<Outcome> refusals_of(const Path& path, const Program& program) {
  std::set<Outcome> refusals = path.outcomes;
  std::erase_if(refusals, [&](Outcome outcome) { return program.type_of(outcome).kind != OutcomeKind::refusal; });
  return refusals;
}

std::vector<Case> EdgeFinder::find(const std::set<Outcome>& refusals) {
  const Program& program = testbed_.program;
  // A setup that grows with the users would move the edge with each step back.
  constexpr int64_t few = 100;
  const auto bound = [&](int64_t usual) { return program.traits.sized_by_users ? few : usual; };
  for (const Path& path : maker_.paths()) {
    std::set<Outcome> own = refusals_of(path, program);
    std::erase_if(own, [&](Outcome outcome) { return !refusals.contains(outcome); });
    if (own.empty() || walk(maker_.repeating(path, maker_.alike(path).draws[0], bound(most_repeats)), own, 1)) continue;
    for (const auto& [outcome, guard] : path.guards) {
      if (own.contains(outcome) && is_moving_limit(*guard, path)) approached_.insert(outcome);
    }
  }
  const bool draws_differ =
      maker_.paths().size() > 1 || std::any_of(program.variables.begin(), program.variables.end(),
                                               [](const Variable& each) { return each.span() > 1; });
  const bool all_reached = std::includes(reached_.begin(), reached_.end(), refusals.begin(), refusals.end());
  if (!refusals.empty() && draws_differ) walk({.requests = all_reached ? few : bound(most_drawn)}, refusals, few);
  return std::exchange(cases_, {});
}

// It stops once `patience` requests in a row have changed nothing. False if it ran out of requests first.
bool EdgeFinder::walk(Earlier earlier, const std::set<Outcome>& refusals, int64_t patience) {
  const Program& program = testbed_.program;
  std::set<Outcome> sought = refusals;
  std::optional<Draws> last_success;
  int64_t before_it = 0;
  int64_t served = 0;
  int64_t idle = 0;
  testbed_.serve_in_turn(earlier, [&](const Testbed::Served& request) {
    if (last_success && sought.erase(request.outcome) > 0) {
      reached_.insert(request.outcome);
      for (const Draws& others : {*last_success, request.draws}) {
        Case edge = maker_.with_values(*last_success, others);
        if (before_it > 0) edge.earlier = {before_it, earlier.variables, earlier.branches};
        if (!contains(cases_, edge)) cases_.push_back(std::move(edge));
      }
    }
    if (request.changed && program.is_success(request.outcome)) {
      std::tie(last_success, before_it) = std::pair(request.draws, served);
    }
    ++served;
    idle = request.changed && program.is_success(request.outcome) ? 0 : idle + 1;
    // Once every refusal has its edge, more of the same add little.
    const bool wants_more =
        !std::includes(reached_.begin(), reached_.end(), refusals.begin(), refusals.end()) || served < patience;
    return !sought.empty() && wants_more && idle < patience &&
           program.type_of(request.outcome).kind != OutcomeKind::technical;
  });
  return served < earlier.requests;
}

}  // namespace locktest::search
