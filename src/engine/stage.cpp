#include "engine/stage.hpp"

#include "sql/guard.hpp"
#include "sql/script.hpp"

namespace locktest {
namespace {

using Status = InvariantResult::Status;

constexpr size_t rows_shown = 5;

const Value& value_for(const Statement& statement, const std::string& name, const Fields& values) {
  const auto matches =
      std::count_if(values.begin(), values.end(), [&](const auto& field) { return field.first == name; });
  if (matches > 1) fail_ambiguous(statement.where, name);
  if (matches == 0) statement.where.fail("':{}' has no value here{}", name, suggestion(name, keys_of(values)));
  return *find_field(values, name);
}

const mysql::Reply& execute(mysql::Connection& connection, const Statement& statement, const Fields& values) {
  std::string sql;
  statement.render(
      sql, [&](size_t i) -> const Value& { return value_for(statement, statement.placeholders[i].name, values); });
  const mysql::Reply& reply = connection.attempt(sql, rows_shown);
  if (reply.error) fail_statement(statement, *reply.error);
  return reply;
}

Fields values_after_run(const Program& program, const Tally& tally) {
  Fields values = program.parameters;
  values.emplace_back("users", Value::of(tally.total()));
  values.emplace_back("failure", Value::of(tally.failures()));
  for (const auto& outcome : tally.outcomes) values.emplace_back(outcome.type.name, Value::of(outcome.latency.count));
  return values;
}

// A request whose COMMIT went unanswered may belong to any count of successes or failures.
bool ignores_unknown_outcomes(const Fields& used, const Tally& tally) {
  if (tally.count(Outcome::unknown) == 0 || find_field(used, "unknown") != nullptr) return false;
  return find_field(used, "failure") != nullptr ||
         std::any_of(tally.outcomes.begin(), tally.outcomes.end(), [&](const auto& outcome) {
           return outcome.type.kind == OutcomeKind::success && find_field(used, outcome.type.name) != nullptr;
         });
}

InvariantResult check(mysql::Connection& connection, const Invariant& invariant, const Fields& values,
                      const Tally& tally) {
  const mysql::Reply& reply = execute(connection, invariant.query, values);
  InvariantResult result{.name = invariant.name};
  for (const auto& placeholder : invariant.query.placeholders) {
    if (find_field(result.values, placeholder.name) == nullptr) {
      result.values.emplace_back(placeholder.name, value_for(invariant.query, placeholder.name, values));
    }
  }
  if (!reply.has_result || (!invariant.wants_no_rows && reply.count != 1)) {
    invariant.query.where.fail("this is not a query that can be checked");
  }
  if (invariant.wants_no_rows) {
    result.status = reply.count == 0 ? Status::held : Status::broken;
    result.row_count = static_cast<int64_t>(reply.count);
    for (size_t row = 0; row < reply.kept_rows(); ++row) result.rows.push_back(reply.row(row));
  } else if (reply.at(0, 0).is_null()) {
    result.note = "gave NULL, which is neither true nor false; COALESCE can say what NULL means";
  } else {
    result.status = reply.integer() == 1 ? Status::held : Status::broken;
  }
  if (result.status == Status::broken && ignores_unknown_outcomes(result.values, tally)) {
    result.status = Status::undecided;
    result.note = "counts successes, and some COMMITs went unanswered; write BETWEEN :success AND :success + :unknown";
  }
  return result;
}

}  // namespace

void fail_statement(const Statement& statement, const mysql::Error& error) {
  const mysql::ErrorClass kind = error.classify();
  if (kind == mysql::ErrorClass::environment || kind == mysql::ErrorClass::connection_lost) {
    throw EnvironmentError("{}: the server could not run this: {}", statement.where.text(), error.text());
  }
  statement.where.fail("the server rejects this SQL: {}", error.text());
}

void Stage::admit(const Program& program) const {
  const Names others = scratch.other_databases();
  program.for_each_statement([&](const Statement& statement) {
    check_qualifiers(statement, others);
    if (statement.is_dynamic) statement.where.fail("dynamic SQL cannot be checked to stay in the scratch database");
  });
}

void Stage::set_up(const Program& program, int64_t users) const {
  scratch.clear();
  Fields values = program.parameters;
  values.emplace_back("users", Value::of(users));
  const auto connection = server.connect(scratch.name());  // its own, since a dump changes session settings
  for (const auto& part : program.setup) {
    for (const auto& [statement, condition] : *part) {
      stop.check();
      if (condition && execute(*connection, *condition, values).integer() != 1) continue;
      const auto other = translated(statement.text, server.facts().is_mariadb);
      execute(*connection, other ? parse_statement(*other, statement.where, SqlRole::setup) : statement, values);
    }
  }
  connection->run("COMMIT");
}

Fields Stage::observe(const Program& program, const Tally& tally) const {
  server.settle();
  if (!program.observe) return {};
  const mysql::Reply& reply = execute(scratch.control(), *program.observe, values_after_run(program, tally));
  if (!reply.has_result || reply.count != 1) {
    program.observe->where.fail("'observe' must give exactly one row, and gave {}", reply.count);
  }
  for (const auto& name : reply.columns) {
    if (std::count(reply.columns.begin(), reply.columns.end(), name) > 1) fail_ambiguous(program.observe->where, name);
  }
  return reply.row(0);
}

Inspection Stage::inspect(const Program& program, const Tally& tally) const {
  Inspection inspection{.observed = observe(program, tally)};
  Fields values = values_after_run(program, tally);
  values.insert(values.end(), inspection.observed.begin(), inspection.observed.end());
  for (const auto& invariant : program.invariants) {
    inspection.invariants.push_back(check(scratch.control(), invariant, values, tally));
  }
  return inspection;
}

}  // namespace locktest
