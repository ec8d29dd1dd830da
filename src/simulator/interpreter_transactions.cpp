#include "simulator/interpreter.hpp"

// The part of the interpreter that begins and ends transactions.
namespace locktest {
namespace {

using Kind = Operation::Kind;

// BEGIN and COMMIT are locktest's own SQL, so an error is never the scenario's fault.
Flow outcome_of(const std::optional<mysql::Error>& error, std::string_view action, Outcome if_lost) {
  if (!error) return std::nullopt;
  switch (error->classify()) {
    case mysql::ErrorClass::connection_lost:
    case mysql::ErrorClass::cancelled:
      return if_lost;
    case mysql::ErrorClass::deadlock:  // a cluster's certification
      return Outcome::deadlock;
    default:
      throw EnvironmentError("the server could not {}: {}", action, error->text());
  }
}

}  // namespace

Flow Interpreter::run(const TransactionScope& scope) {
  const auto work = [&] { return in_new_transaction(scope); };
  if (scope.always_new) return request_.with_borrowed(PoolKind::main, work);
  if (request_.transaction == nullptr) return request_.with_connection(work);
  Pooled* previous = std::exchange(request_.current, request_.transaction->connection);
  const Flow flow = run(scope.steps);
  request_.current = previous;
  request_.transaction->rollback_only |= !request_.succeeds(flow);
  return flow;
}

Flow Interpreter::in_new_transaction(const TransactionScope& scope) {
  OpenTransaction* outer = request_.transaction;
  OpenTransaction transaction{request_.current, outer, scope.isolation.value_or(request_.simulator.isolation),
                              outer == nullptr ? 1 : outer->depth + 1};
  request_.transaction = &transaction;
  Flow flow = begin(transaction);
  if (!flow) {
    flow = run(scope.steps);
    if (request_.succeeds(flow) && transaction.rollback_only) {
      request_.report(Incident::rollback_only);
      flow = Outcome::sql_error;
    }
    if (const Flow failed = end(request_.succeeds(flow) ? Kind::commit : Kind::rollback, transaction)) flow = failed;
  }
  request_.transaction = outer;
  return flow;
}

// Where a statement can commit, autocommit is turned off, as JDBC does, so that a new transaction follows by itself.
Flow Interpreter::begin(const OpenTransaction& transaction) {
  const Simulator& simulator = request_.simulator;
  const bool by_autocommit = simulator.program.traits.may_commit;
  const bool own_level = transaction.isolation != simulator.isolation;
  Operation& operation = request_.prepare(Kind::begin);
  operation.text = own_level ? "BEGIN, " + isolation_sql(transaction.isolation) : "BEGIN";
  operation.is_private = !simulator.settings.reorders_everything && !operation.shares_session;
  request_.send();
  const mysql::Reply* reply = nullptr;
  if (own_level) {
    reply = &request_.query(fmt::format("SET {}TRANSACTION ISOLATION LEVEL {}", by_autocommit ? "SESSION " : "",
                                        isolation_sql(transaction.isolation)));
  }
  if (reply == nullptr || !reply->error) {
    reply = &request_.query(by_autocommit ? "SET autocommit = 0" : "START TRANSACTION");
  }
  const Flow failed = outcome_of(reply->error, "begin a transaction", Outcome::connection_lost);
  request_.answered(*reply);
  return failed;
}

// If a rollback fails the connection is lost, and the server rolls back by itself.
Flow Interpreter::end(Kind kind, const OpenTransaction& transaction) {
  const Simulator& simulator = request_.simulator;
  const bool commits = kind == Kind::commit;
  mysql::Connection& connection = *request_.current->connection;
  if (commits && transaction.wrote) strike_holder();
  Operation& operation = request_.prepare(kind);
  operation.text = commits ? "COMMIT" : "ROLLBACK";
  request_.send();
  const Outcome if_lost = connection.lost() ? Outcome::connection_lost : Outcome::unknown;
  const mysql::Reply& reply = request_.query(operation.text);
  const Flow failed = commits ? outcome_of(reply.error, "commit", if_lost) : std::nullopt;
  request_.answered(reply);
  if (simulator.program.traits.may_commit) {
    request_.query("SET autocommit = 1");
    if (transaction.isolation != simulator.isolation) {
      request_.query("SET SESSION TRANSACTION ISOLATION LEVEL " + isolation_sql(simulator.isolation));
    }
  }
  return !failed && commits && transaction.wrote && loses_reply() ? Outcome::unknown : failed;
}

}  // namespace locktest
