#include "simulator/request.hpp"

namespace locktest {
namespace {

using Kind = Operation::Kind;

// HikariCP checks a connection that has been idle for longer.
constexpr auto trusted_idle_time = std::chrono::milliseconds(500);

}  // namespace

Request::Request(Simulator& its_simulator, int its_worker)
    : simulator(its_simulator),
      worker(its_worker),
      values(simulator.program, simulator.settings.users),
      describes_(simulator.surroundings.history.keeps_rows()),
      event_{.worker = worker} {}

void Request::record(Event::Type type) {
  const Duration now = simulator.waits.clock.now();
  event_.type = type;
  event_.took = now - (type == Event::Type::request_ended ? began_ : event_.at);
  event_.at = now;
  simulator.surroundings.history.record(event_);
}

void Request::begin(const User& its_user) {
  user = &its_user;
  values.start(user->number, user->draws);
  const auto& introductions = simulator.context.introductions;
  if (const auto known = introductions.find(user->number); known != introductions.end()) {
    values.take_columns_of(known->second);
  }
  endpoint = -1;
  delay_ = Operation::Delay::none;
  record(Event::Type::request_began);
  began_ = event_.at;
}

void Request::end(Outcome outcome, std::optional<Duration> planned) {
  event_.outcome = outcome;
  event_.queued = began_ - planned.value_or(began_);
  event_.endpoint = endpoint;
  if (describes_) event_.answer.text = simulator.program.type_of(outcome).name;
  record(Event::Type::request_ended);
}

OpenTransaction* Request::transaction_on_current() const {
  return transaction != nullptr && transaction->connection == current ? transaction : nullptr;
}

Operation& Request::prepare(Kind kind, const Statement* statement) {
  Operation& operation = event_.operation;
  const bool on_connection = current != nullptr && kind != Kind::borrow && kind != Kind::sleep && kind != Kind::call;
  const OpenTransaction* open = on_connection ? transaction_on_current() : nullptr;
  Footprints* footprints = simulator.surroundings.footprints;
  operation.kind = kind;
  operation.text.clear();
  operation.statement = statement;
  operation.footprint = footprints != nullptr && kind == Kind::sql ? &footprints->of(*statement) : nullptr;
  operation.connection = on_connection ? current->connection->id() : 0;
  if (describes_) operation.label = on_connection ? current->label : "";
  operation.transaction = open != nullptr ? open->depth : 0;
  operation.isolation = open != nullptr ? open->isolation : simulator.isolation;
  operation.resource.clear();
  operation.timeout = forever;
  operation.delay = std::exchange(delay_, Operation::Delay::none);
  operation.is_private = false;
  operation.shares_session = on_connection && simulator.keeps_session_state;
  return operation;
}

Turn Request::send() {
  const Turn turn = simulator.surroundings.turns.await(worker, event_.operation);
  event_.answer = {};
  record(Event::Type::sent);
  return turn;
}

void Request::answered() { record(Event::Type::answered); }

void Request::answered(const mysql::Reply& reply) {
  Answer& answer = event_.answer;
  answer.count = reply.count;
  answer.id = reply.insert_id;
  answer.has_rows = reply.has_result;
  if (describes_ && !reply.cells.empty()) answer.row = reply.row(0);
  if (reply.error) {
    answer.error = reply.error->code;
    answer.text = reply.error->message;
  }
  answer.in_transaction = current->connection->in_transaction() && event_.operation.transaction > 0;
  answer.connection_lost = current->connection->lost();
  answered();
}

void Request::report(Incident incident) {
  event_.incident = incident;
  record(Event::Type::incident);
}

Pooled* Request::borrow(PoolKind kind) {
  Pool& pool = simulator.pool(worker, kind);
  Operation& operation = prepare(Kind::borrow);
  if (describes_) operation.text = "borrow from the " + pool.name();
  operation.resource = pool.name();
  operation.is_private = simulator.pools_are_private;
  if (simulator.settings.pool_timeout > Duration::zero()) operation.timeout = simulator.settings.pool_timeout;
  Pooled* pooled = send() == Turn::go ? pool.borrow(worker, event_.at + operation.timeout) : nullptr;
  if (pooled != nullptr) {
    if (pooled->connection && RealClock::now() - pooled->returned_at > trusted_idle_time) {
      round_trip([&] { return pooled->connection->attempt("DO 0").count; });
      discard_if_lost(*pooled);
    }
    if (!pooled->connection) simulator.open(*pooled);
    event_.answer.count = 1;
  }
  if (describes_) {
    event_.answer.text = pooled != nullptr ? pooled->label : "timed out";
    event_.answer.resource_state = pool.digest();
  }
  answered();
  return pooled;
}

void Request::give_back(Pooled& pooled) {
  Operation& operation = prepare(Kind::give_back);
  if (describes_) operation.text = "return to the pool";
  operation.resource = pooled.pool->name();
  operation.is_private = simulator.pools_are_private;
  send();
  if (pooled.connection->in_transaction()) query("ROLLBACK");
  discard_if_lost(pooled);
  pooled.returned_at = RealClock::now();
  pooled.pool->give_back(worker, pooled);
  if (describes_) event_.answer.resource_state = pooled.pool->digest();
  answered();
}

void Request::discard_if_lost(Pooled& pooled) {
  if (!pooled.connection->lost()) return;
  if (simulator.waits.aborted()) throw Interrupted();
  simulator.locks.forget_connection(pooled.connection->id());
  pooled.connection.reset();
}

const mysql::Reply& Request::query(std::string_view sql) {
  return round_trip([&]() -> const mysql::Reply& { return current->connection->attempt(sql); });
}

// A sleep always runs over, and the next one makes up for that.
void Request::travel() {
  const Duration one_way = simulator.settings.latency / 2;
  if (one_way == Duration::zero()) return;
  const auto due = RealClock::now() + one_way - overslept_;
  std::this_thread::sleep_until(due);
  overslept_ = std::min<Duration>(RealClock::now() - due, one_way);
}

void Request::pause(Duration length, Operation::Delay delay) {
  delay_ = std::max(delay_, delay);
  if (!simulator.settings.in_search) {
    return simulator.waits.sleep_until(worker, simulator.waits.clock.now() + length);
  }
  // The simulator's clock is stopped, and the server's is not.
  const auto end = RealClock::now() + (simulator.program.traits.reads_clock ? length : Duration::zero());
  while (RealClock::now() < end) {
    if (simulator.waits.aborted()) throw Interrupted();
    simulator.context.database.check();
    std::this_thread::sleep_until(std::min(end, RealClock::now() + std::chrono::milliseconds(50)));
  }
}

void Request::sleep(Duration length, Operation::Delay delay) {
  if (simulator.settings.in_search && !simulator.program.traits.reads_clock) return pause(length, delay);
  Operation& operation = prepare(Kind::sleep);
  if (describes_) operation.text = "sleep " + format_duration(length);
  operation.resource = "clock";
  send();
  pause(length, delay);
  answered();
}

}  // namespace locktest
