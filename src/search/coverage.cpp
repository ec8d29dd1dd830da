#include "search/coverage.hpp"

#include "check/wording.hpp"

namespace locktest::search {

void Coverage::add(const Trace& trace, const Program& program) {
  for (const Outcome outcome : trace.outcomes) {
    outcomes_.insert(program.type_of(outcome).name);
    any_success_ = any_success_ || program.is_success(outcome);
  }
  Events statements;
  for (const Event& event : trace.history) {
    const Operation& operation = event.operation;
    if (event.type == Event::Type::incident && event.incident >= Incident::holder_killed) {
      faults_.insert(static_cast<Fault>(index_of(event.incident) - index_of(Incident::holder_killed)));
    }
    if (event.type == Event::Type::sent && operation.kind != Operation::Kind::call && program.application) {
      statements.push_back(event);
    }
    if (event.type != Event::Type::answered || operation.kind != Operation::Kind::sql) continue;
    // A write that matches no row has not been put to the test.
    if (event.answer.count > 0 || !operation.statement->writes_only_table) {
      statements_.insert(operation.statement->where.text() + operation.statement->text);
    }
  }
  hidden_waits_ = hidden_waits_ || (trace.hidden_waits && !trace.irregular);
  interleaved_ = interleaved_ || !is_serial(statements);
}

Names Coverage::unreached(const std::vector<Path>& paths, const Program& program) const {
  std::set<std::string> outcomes;
  std::map<int, const Statement*> statements;
  for (const Path& path : paths) {
    for (const Outcome outcome : path.outcomes) outcomes.insert(program.type_of(outcome).name);
    for (const Statement* statement : path.statements) {
      if (statement->reads_table() && !statements_.contains(statement->where.text() + statement->text)) {
        statements[statement->where.line] = statement;
      }
    }
  }
  Names names;
  for (const auto& name : outcomes) {
    if (!outcomes_.contains(name)) names.push_back("the outcome " + name);
  }
  for (const auto& [line, statement] : statements) names.push_back(cite(*statement));
  return names;
}

}  // namespace locktest::search
