#include "search/survey.hpp"

#include "search/trail.hpp"
#include "sql/usage.hpp"

namespace locktest::search {
namespace {

constexpr size_t most_paired_kinds = 6;

std::vector<Condition> conditions_in(const Events& history, const Schema& schema, std::set<std::string>& read) {
  std::vector<Condition> conditions;
  for (const Event& event : history) {
    if (!event.answers_sql() || !event.operation.statement->reads_table()) continue;
    read.merge(usage_of(*event.operation.statement, schema).read);
    const auto tables = schema.named_in(*event.operation.statement);
    // A join comes before the WHERE that it hangs from.
    auto equalities = equalities_in(event.operation.text);
    std::stable_partition(equalities.begin(), equalities.end(),
                          [](const auto& each) { return !each.literals.empty(); });
    for (auto& equality : equalities) {
      read.insert({equality.column.name, equality.other.name});
      conditions.push_back({std::move(equality), tables});
    }
  }
  return conditions;
}

}  // namespace

Survey survey(Testbed& testbed, const CaseMaker& maker) {
  const std::vector<Variable>& variables = testbed.program.variables;
  std::set<std::string> read;
  std::map<const Path*, std::vector<Condition>> conditions;
  std::map<size_t, std::vector<const Path*>> users_of;  // by variable
  for (const Path& path : maker.paths()) {
    for (size_t i = 0; i < variables.size(); ++i) {
      if (!maker.uses(path, i) || variables[i].span() <= std::ssize(maker.raced_values(i))) continue;
      users_of[i].push_back(&path);
      if (conditions.contains(&path)) continue;
      conditions[&path] =
          conditions_in(testbed.run(maker.alike(path), in_turn({0}), {0}).history, testbed.schema(), read);
    }
  }
  Contents contents(testbed, read);
  Survey found;
  for (const auto& [variable, paths] : users_of) {
    Trail trail(contents, variables[variable], maker.alike(*paths[0]).draws[0].variables[variable]);
    std::set<std::string> compared;
    for (const Path* path : paths) {
      for (const Condition& condition : conditions[path]) {
        trail.follow(condition);
        const auto& [column, other, literals] = condition.equality;
        compared.insert({column.name, other.name});
        compared.insert(literals.begin(), literals.end());
      }
    }
    compared.erase("");
    for (const auto& values : trail.groups(compared)) found.groups.push_back({variable, values});
    const RowKinds kinds = trail.kinds();
    const std::vector<int64_t> unlike = kinds.choose({});
    for (size_t i = 1; i < std::min(unlike.size(), most_paired_kinds); ++i) {
      for (size_t j = 0; j < i; ++j) found.groups.push_back({variable, {unlike[j], unlike[i]}});
    }
    for (const int64_t value : kinds.choose(maker.raced_values(variable))) {
      for (Case& each : maker.meeting_at(variable, value)) found.cases.push_back(std::move(each));
    }
  }
  return found;
}

}  // namespace locktest::search
