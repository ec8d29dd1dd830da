#include "database/database.hpp"

#include "sql/guard.hpp"
#include "sql/script.hpp"

namespace locktest {
namespace {

using Status = InvariantResult::Status;

constexpr size_t rows_shown = 5;

const mysql::Reply& execute(mysql::Connection& connection, const Statement& statement, const Bindings& values) {
  std::string sql;
  values.render(statement, sql);
  const mysql::Reply& reply = connection.attempt(sql, rows_shown);
  if (reply.error) fail_statement(statement, *reply.error);
  if (is_repeatable(statement)) connection.refine_floats(sql);
  return reply;
}

Bindings values_after_run(const Program& program, const Tally& tally, int64_t users) {
  Bindings values(program, users);
  values.give("failure", Value::of(tally.failures()));
  for (const auto& outcome : tally.outcomes) values.give(outcome.type.name, Value::of(outcome.latency.count));
  return values;
}

// The names that an invariant depends on, also by way of the observed columns.
Names names_behind(const Invariant& invariant, const Program& program, const Fields& observed) {
  Names names;
  for (const auto& placeholder : invariant.query.placeholders) {
    names.push_back(placeholder.name);
    if (find_field(observed, placeholder.name) == nullptr) continue;
    for (const auto& inner : program.observe->placeholders) names.push_back(inner.name);
  }
  return names;
}

// A request whose COMMIT went unanswered may belong to any count of successes or failures.
bool ignores_unknown_outcomes(const Names& used, const Tally& tally) {
  if (tally.count(Outcome::unknown) == 0 || contains(used, "unknown")) return false;
  return contains(used, "failure") || std::any_of(tally.outcomes.begin(), tally.outcomes.end(), [&](const auto& each) {
           return each.type.kind == OutcomeKind::success && contains(used, each.type.name);
         });
}

InvariantResult check_invariant(mysql::Connection& connection, const Invariant& invariant, const Bindings& values) {
  const mysql::Reply& reply = execute(connection, invariant.query, values);
  InvariantResult result{.name = invariant.name};
  for (const auto& placeholder : invariant.query.placeholders) {
    if (find_field(result.values, placeholder.name) == nullptr) {
      result.values.emplace_back(placeholder.name, values.get(placeholder.name, invariant.query.where));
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
  return result;
}

}  // namespace

bool is_repeatable(const Statement& statement) {
  return statement.effect <= Statement::Effect::locking_read && !statement.uses_session && !statement.is_random;
}

void fail_statement(const Statement& statement, const mysql::Error& error) {
  const mysql::ErrorClass kind = error.classify();
  if (error.code == 1418 || error.code == 1419) {
    throw EnvironmentError(
        "{}: with the binary log on, this trigger or function needs log_bin_trust_function_creators = 1 on the "
        "server: {}",
        statement.where.text(), error.text());
  }
  if (kind == mysql::ErrorClass::environment || kind == mysql::ErrorClass::connection_lost) {
    throw EnvironmentError("{}: the server could not run this: {}", statement.where.text(), error.text());
  }
  statement.where.fail("the server rejects this SQL: {}", error.text());
}

void Database::check() const {
  stop.check();
  if (out_of_time) throw Interrupted();
}

void Database::admit(const Program& program) const {
  const Names others = scratch.other_databases();
  program.for_each_statement([&](const Statement& statement) {
    check_qualifiers(statement, others);
    if (statement.is_dynamic && !scratch.is_confined()) {
      statement.where.fail(
          "dynamic SQL cannot be checked to stay in the scratch database; the throw-away server runs it: leave out -h, "
          "-S and --defaults-file");
    }
  });
  for (const auto& statement : program.step_statements) scratch.own(statement.creates);
}

void Database::load(const std::vector<Setup>& parts, const Program& program, int64_t users) const {
  const Bindings values(program, users);
  const auto connection = server.connect();  // its own, since a dump changes session settings
  for (const auto& part : parts) {
    for (const auto& [statement, condition] : *part) {
      check();
      if (condition && execute(*connection, *condition, values).integer() != 1) continue;
      const auto other =
          statement.text.starts_with("INSERT") ? std::nullopt : translated(statement.text, server.facts().is_mariadb);
      Statement portable{.where = statement.where, .text = other.value_or("")};
      scan(Tokens(portable.text, true), portable);
      scratch.own(statement.creates);
      execute(*connection, other ? portable : statement, values);
    }
  }
  connection->run("COMMIT");
}

Fields Database::observe(const Program& program, const Tally& tally, int64_t users) const {
  server.settle();
  if (!program.observe) return {};
  const mysql::Reply& reply = execute(scratch.control(), *program.observe, values_after_run(program, tally, users));
  if (!reply.has_result || reply.count != 1) {
    program.observe->where.fail("'observe' must give exactly one row, and gave {}", reply.count);
  }
  for (const auto& name : reply.columns) {
    if (std::count(reply.columns.begin(), reply.columns.end(), name) > 1) fail_ambiguous(program.observe->where, name);
  }
  return reply.row(0);
}

Inspection Database::inspect(const Program& program, const Tally& tally, int64_t users) const {
  Inspection inspection{.observed = observe(program, tally, users)};
  Bindings values = values_after_run(program, tally, users);
  for (const auto& [name, value] : inspection.observed) values.take(*program.observe, {name}, {&value, 1});
  for (const auto& invariant : program.invariants) {
    InvariantResult& result = inspection.invariants.emplace_back(check_invariant(scratch.control(), invariant, values));
    if (result.status == Status::broken &&
        ignores_unknown_outcomes(names_behind(invariant, program, inspection.observed), tally)) {
      result.status = Status::undecided;
      result.note =
          "counts successes, and some COMMITs went unanswered; write BETWEEN :success AND :success + :unknown";
    }
  }
  return inspection;
}

}  // namespace locktest
