#include "search/goals.hpp"

#include "check/wording.hpp"

namespace locktest::search {
namespace {

enum class Result : uint8_t { ran, some, none };

Hash key_of(const Statement& statement, Result result) { return mix(0, statement.where.line, statement.text, result); }
Hash key_of(Outcome outcome, const Program& program) { return mix(0, program.type_of(outcome).name); }

template <class Guards, class Key>
std::vector<const Statement*> guards_under(const Guards& guards, Key key) {
  std::vector<const Statement*> found;
  for (auto [at, end] = guards.equal_range(key); at != end; ++at) found.push_back(at->second);
  return found;
}

}  // namespace

std::vector<Goal> goals_of(const Path& path, const Program& program) {
  std::vector<Goal> goals;
  for (const Outcome outcome : path.outcomes) {
    const OutcomeType& type = program.type_of(outcome);
    if (type.kind == OutcomeKind::technical) continue;
    goals.push_back({key_of(outcome, program), "the outcome " + type.name,
                     type.kind == OutcomeKind::refusal ? std::optional(outcome) : std::nullopt,
                     guards_under(path.guards, outcome)});
  }
  for (const Statement* statement : path.statements) {
    if (!statement->reads_table()) continue;
    // A write that matches no row has not been put to the test.
    Goal& goal = goals.emplace_back(Goal{key_of(*statement, statement->writes_only_table ? Result::some : Result::ran),
                                         cite(*statement), std::nullopt, guards_under(path.guards, statement)});
    if (statement->writes_only_table) goal.guards.push_back(statement);
  }
  for (const auto& [statement, finds] : path.reactions) {
    goals.push_back({key_of(*statement, finds ? Result::some : Result::none), "", std::nullopt, {statement}});
  }
  return goals;
}

void Course::add(const Event& event, const Program& program) {
  const auto& [operation, answer] = std::tie(event.operation, event.answer);
  if (event.type == Event::Type::request_ended) reached.insert(key_of(event.outcome, program));
  if (event.type != Event::Type::answered) return;
  if (operation.kind == Operation::Kind::sql || operation.kind == Operation::Kind::call) {
    reached.insert(key_of(*operation.statement, Result::ran));
    if (answer.error == 0) reached.insert(key_of(*operation.statement, answer.count > 0 ? Result::some : Result::none));
  }
  constexpr size_t most_rows = 100;
  if (event.answers_sql() && operation.statement->reads_table() && rows.size() < most_rows) {
    const std::string_view condition = condition_of(operation.text);
    if (!condition.empty()) rows.push_back(mix(0, operation.statement->table, condition));
  }
  if (event.answers_sql() && !operation.footprint->writes.empty() && answer.error == 0 &&
      (answer.count > 0 || !operation.statement->writes_only_table)) {
    writing_.insert(operation.connection);
  }
  if (answer.in_transaction || writing_.erase(operation.connection) == 0) return;
  committed = committed || (operation.kind != Operation::Kind::rollback && answer.error == 0);
}

Course course_of(const Events& history, int user, const Program& program) {
  Course course;
  for (const Event& event : history) {
    if (event.worker == user) course.add(event, program);
  }
  return course;
}

}  // namespace locktest::search
