#include "simulator/interpreter.hpp"
#include "simulator/locks.hpp"

// The part of the interpreter that sends statements, and the faults that strike them.
namespace locktest {

Flow Interpreter::run(const SqlStep& step) {
  const Steps* reaction = nullptr;
  const Flow flow = request_.with_connection([&] { return execute(step, reaction); });
  return flow || reaction == nullptr ? flow : run(*reaction);
}

Flow Interpreter::execute(const SqlStep& step, const Steps*& reaction) {
  const Statement& statement = step.statement;
  const Simulator& simulator = request_.simulator;
  mysql::Connection& connection = *request_.current->connection;
  OpenTransaction* transaction = request_.transaction_on_current();
  // A caught deadlock has ended the transaction. As under JDBC, the next one begins by itself.
  if (transaction != nullptr && !simulator.program.traits.may_commit && !connection.in_transaction()) {
    if (const Flow failed = begin(*transaction)) return failed;
  }
  const bool writes = statement.effect == Statement::Effect::write;
  if (faults_.is_holder_point(writes, !request_.locks.empty(), request_.transaction != nullptr)) strike_holder();

  Operation& operation = request_.prepare(Operation::Kind::sql, &statement);
  request_.values.render(statement, operation.text);
  // MariaDB lacks this short form.
  if (simulator.context.database.server.facts().is_mariadb && operation.text.starts_with("TABLE ")) {
    operation.text.replace(0, operation.text.find(' '), "SELECT * FROM");
  }
  if (const Footprint* footprint = operation.footprint) {
    operation.is_private = footprint->reads.empty() && !footprint->everything && !footprint->reads_clock &&
                           !operation.shares_session && !simulator.settings.reorders_everything;
  }
  request_.send();
  if (request_.user->draws.rand_seed != 0 && operation.footprint != nullptr && operation.footprint->is_random) {
    seed_rand();
  }
  const mysql::Reply& reply = request_.query(operation.text);
  if (reply.error) {
    const mysql::Error error = simulator.surroundings.turns.timed_out(request_.worker)
                                   ? mysql::Error{mysql::lock_wait_timeout_error, "HY000", "Lock wait timeout exceeded"}
                                   : *reply.error;
    request_.answered({.error = error});
    return react_to_error(step, error, reaction);
  }
  if (is_repeatable(statement)) connection.refine_floats(operation.text);
  request_.answered(reply);
  if (writes) {
    request_.values.give(rows_slot, {Value::Type::exact, std::to_string(reply.count)});
    request_.values.give(insert_id_slot, {Value::Type::exact, std::to_string(reply.insert_id)});
    if (transaction != nullptr) transaction->wrote = true;
    if (transaction == nullptr && loses_reply()) return Outcome::unknown;
  }
  request_.values.take(statement, reply.columns, reply.cells);
  reaction = reply.count == 0 ? &step.if_none : &step.if_any;
  return std::nullopt;
}

Flow Interpreter::react_to_error(const SqlStep& step, const mysql::Error& error, const Steps*& reaction) {
  for (const auto& [code, steps] : step.on_error) {
    if (code != error.code) continue;
    reaction = &steps;
    return std::nullopt;
  }
  switch (error.classify()) {
    case mysql::ErrorClass::malformed:
    case mysql::ErrorClass::environment:
      fail_statement(step.statement, error);
    case mysql::ErrorClass::connection_lost:
      return step.statement.effect == Statement::Effect::write && request_.transaction_on_current() == nullptr
                 ? Outcome::unknown
                 : Outcome::connection_lost;
    case mysql::ErrorClass::conflict:
      return Outcome::conflict;
    case mysql::ErrorClass::deadlock:
      return Outcome::deadlock;
    case mysql::ErrorClass::row_lock_timeout:
      return Outcome::row_lock_timeout;
    default:
      return Outcome::sql_error;
  }
}

// Users with one seed draw the same numbers, statement for statement.
void Interpreter::seed_rand() {
  constexpr uint64_t seeds = 0x3FFFFFFF;
  const Hash hash = mix(0, request_.user->draws.rand_seed, ++rands_);
  request_.current->connection->run(
      fmt::format("SET rand_seed1 = {}, rand_seed2 = {}", hash % seeds, (hash >> 32) % seeds));
}

void Interpreter::strike_holder() {
  Simulator& simulator = request_.simulator;
  const auto send = [&](const char* text) {
    Operation& operation = request_.prepare(Operation::Kind::fault);
    operation.text = text;
    if (Footprints* footprints = simulator.surroundings.footprints) operation.footprint = &footprints->barrier;
    request_.send();
  };
  if (faults_.strikes(Fault::kill_holder)) {
    // With no named lock, the connection that holds the row locks is the one at work.
    uint64_t victim = request_.current->connection->id();
    for (const Claim* claim : request_.locks) victim = claim->kind == LockKind::named ? claim->owner : victim;
    send(victim == request_.current->connection->id() ? "the connection is killed" : "its lock's connection is killed");
    simulator.locks.forget_connection(victim);
    simulator.context.database.server.kill(victim);
    request_.answered();
    request_.report(Incident::holder_killed);
  }
  if (!faults_.strikes(Fault::pause_holder)) return;
  send("freezes, as in a long GC pause");
  const auto for_each_lease = [&](const auto& act) {
    for (const Claim* claim : request_.locks) {
      if (claim->kind == LockKind::redis) act(*claim, lease_token(simulator, *claim));
    }
  };
  for_each_lease([&](const Claim& claim, const std::string& token) {
    simulator.renewer->freeze(token, true);
    if (simulator.settings.in_search && simulator.leases->release(claim.name, token)) {
      simulator.locks.release(claim);
    }
  });
  request_.pause(simulator.settings.faults.pause, Operation::Delay::until_alone);
  for_each_lease([&](const Claim& /*claim*/, const std::string& token) { simulator.renewer->freeze(token, false); });
  request_.answered();
  request_.report(Incident::holder_paused);
}

// After the server has committed.
bool Interpreter::loses_reply() {
  if (!faults_.strikes(Fault::lose_commit_reply)) return false;
  Simulator& simulator = request_.simulator;
  mysql::Connection& connection = *request_.current->connection;
  Operation& operation = request_.prepare(Operation::Kind::fault);
  operation.text = "the reply is lost with its connection";
  if (Footprints* footprints = simulator.surroundings.footprints) operation.footprint = &footprints->barrier;
  request_.send();
  connection.sever();
  simulator.locks.forget_connection(connection.id());
  simulator.context.database.server.kill(connection.id());
  request_.answered();
  request_.report(Incident::commit_reply_lost);
  return true;
}

}  // namespace locktest
