#include "check/symptoms.hpp"

#include "check/wording.hpp"

namespace locktest {
namespace {

using Effect = Statement::Effect;
using Kind = Operation::Kind;

constexpr unsigned wait_timeout_error = 1205;
constexpr size_t statements_remembered = 200;  // of one transaction

std::string lock_key(const Operation& operation) {
  return static_cast<char>('0' + index_of(operation.lock)) + operation.resource;
}

template <class Items, class Predicate>
auto* find_last(Items& items, Predicate matches) {
  const auto found = std::find_if(items.rbegin(), items.rend(), matches);
  return found == items.rend() ? nullptr : &*found;
}

void remember(std::vector<const Statement*>& statements, const Statement* statement) {
  if (statements.size() < statements_remembered && !contains(statements, statement)) statements.push_back(statement);
}

bool names_table(const std::vector<const Statement*>& statements, const std::string& table) {
  return std::any_of(statements.begin(), statements.end(),
                     [&](const Statement* statement) { return statement->words.contains(table); });
}

}  // namespace

void SymptomChecker::add(const Event& event) {
  const auto worker = static_cast<size_t>(event.worker);
  if (worker >= requests_.size()) requests_.resize(worker + 1);
  Request& request = requests_[worker];
  if (event.type == Event::Type::sent) sent(request, event.operation);
  if (event.type == Event::Type::answered) answered(request, event.operation, event.answer);
  if (event.type >= Event::Type::request_ended) ended(request, event.type == Event::Type::request_ended);
  if (event.type == Event::Type::incident) {
    const bool of_lock = event.incident == Incident::lock_shared && !request.locks.empty();
    flag(request, static_cast<Symptom>(index_of(Symptom::retried) + index_of(event.incident)),
         {seen_, of_lock ? request.locks.back().taken.statement : nullptr});
  }
  ++seen_;
}

void SymptomChecker::flag(Request& request, Symptom symptom, Place place) {
  if (request.flagged[index_of(symptom)]) return;
  request.flagged.set(index_of(symptom));
  if (evidence_[symptom]++ > 0) return;
  sightings_.push_back({symptom, place.event});
  if (place.statement != nullptr) evidence_.places[index_of(symptom)] = cite(*place.statement);
}

// A request leaves a lock as it asks to release it, since the next holder can be answered first.
void SymptomChecker::sent(Request& request, const Operation& operation) {
  if (operation.kind == Kind::borrow) {
    evidence_.connections_per_request =
        std::max(evidence_.connections_per_request, ++request.borrowed[operation.resource]);
  } else if (operation.kind == Kind::give_back) {
    --request.borrowed[operation.resource];
    if (request.session == operation.connection) request.session = 0;
  } else if (operation.kind == Kind::unlock) {
    const std::string name = lock_key(operation);
    const Lock* held = find_last(request.locks, [&](const Lock& lock) { return lock.name == name; });
    if (held == nullptr) return;
    request.releasing = *held;
    request.locks.erase(request.locks.begin() + (held - request.locks.data()));
    leave(request, *request.releasing);
  }
}

void SymptomChecker::leave(const Request& request, const Lock& lock) {
  if (find_last(request.locks, [&](const Lock& other) { return other.name == lock.name; }) != nullptr) return;
  if (const auto holders = holders_.find(lock.name); --holders->second == 0) holders_.erase(holders);
}

void SymptomChecker::answered(Request& request, const Operation& operation, const Answer& answer) {
  auto& transactions = request.transactions;
  Transaction* transaction =
      find_last(transactions, [&](const Transaction& open) { return open.connection == operation.connection; });
  if (transaction == nullptr && answer.in_transaction) {
    transaction = &transactions.emplace_back(Transaction{.connection = operation.connection});
  }
  if (answer.error != 0 && operation.statement != nullptr) failed(request, transaction, operation, answer);
  const bool fine = answer.error == 0;
  if (operation.kind == Kind::borrow && answer.count == 0) --request.borrowed[operation.resource];
  if (operation.kind == Kind::lock && answer.count == 1) locked(request, operation);
  if (operation.kind == Kind::unlock) unlocked(request, operation, answer);
  if (operation.kind == Kind::sql && fine) {
    for (auto& lock : request.locks) lock.used_since = true;
    follow_session(request, operation, answer);
    ran(request, transaction, operation);
  }
  if (operation.kind == Kind::commit && fine) committed(request, transaction);
  if (transaction != nullptr && (operation.kind == Kind::commit || operation.kind == Kind::rollback)) {
    transactions.erase(transactions.begin() + (transaction - transactions.data()));
  }
}

void SymptomChecker::locked(Request& request, const Operation& operation) {
  Lock lock{lock_key(operation), operation.connection, {seen_, operation.statement}};
  const int64_t holds = std::count_if(request.locks.begin(), request.locks.end(),
                                      [&](const Lock& held) { return held.name == lock.name; });
  const int64_t unused = std::count_if(request.locks.begin(), request.locks.end(),
                                       [&](const Lock& held) { return held.name == lock.name && !held.used_since; });
  evidence_.locks_in_a_row = std::max(evidence_.locks_in_a_row, unused + 1);
  if (holds == 0 && holders_[lock.name]++ > 0) flag(request, Symptom::two_holders, lock.taken);
  request.locks.push_back(std::move(lock));
  for (auto& transaction : request.transactions) transaction.snapshot_predates_lock = transaction.has_snapshot;
}

void SymptomChecker::unlocked(Request& request, const Operation& operation, const Answer& answer) {
  const Place here{seen_, operation.statement};
  const std::optional<Lock> lock = std::exchange(request.releasing, std::nullopt);
  const bool named = operation.lock == LockKind::named;
  if (!lock) {
    if (named && answer.error == 0 && answer.count == 0) flag(request, Symptom::released_elsewhere, here);
    return;
  }
  if (named && lock->connection != operation.connection) flag(request, Symptom::released_elsewhere, here);
  if (answer.connection_lost) {
    if (lock->committed_since) flag(request, Symptom::lock_connection_lost, here);
  } else if (answer.count == 0 && !request.flagged[index_of(Symptom::lock_shared)]) {
    flag(request, named ? Symptom::leaked_lock : Symptom::lease_expired, here);
  }
  if (find_last(request.locks, [&](const Lock& held) { return held.name == lock->name; }) != nullptr) return;
  for (auto& transaction : request.transactions) {
    if (transaction.wrote) transaction.released_lock = here;
  }
}

// With no transaction, a write has committed by itself.
void SymptomChecker::committed(Request& request, const Transaction* transaction) {
  for (auto& lock : request.locks) lock.committed_since = true;
  if (transaction == nullptr) return;
  if (transaction->released_lock) flag(request, Symptom::released_before_commit, *transaction->released_lock);
  if (transaction->caught_deadlock) flag(request, Symptom::committed_after_deadlock, *transaction->caught_deadlock);
}

void SymptomChecker::ran(Request& request, Transaction* transaction, const Operation& operation) {
  const Statement& statement = *operation.statement;
  if (statement.effect > Effect::write || !statement.reads_table()) return;
  if (!statement.locks_rows() && (transaction == nullptr || operation.isolation != Isolation::serializable)) {
    return read(request, transaction, operation);
  }
  const bool writes = statement.effect == Effect::write;
  constexpr size_t writes_shown = 4;
  const bool is_new = !predecessors_.contains(&statement);
  if (is_new) predecessors_[&statement] = transaction != nullptr ? transaction->locking : Predecessors::mapped_type();
  if (is_new && writes && evidence_.writes.size() < writes_shown) evidence_.writes.push_back(cite(statement));
  if (transaction != nullptr) {
    if (transaction->locking.empty()) transaction->snapshot_predates_lock |= transaction->has_snapshot;
    remember(transaction->locking, &statement);
    transaction->wrote |= writes;
    request.read_is_guarded |= !writes;
  } else if (writes) {
    committed(request, nullptr);
  }
  if (writes && request.unguarded_read != nullptr) {
    flag(request, request.read_is_guarded ? Symptom::read_before_lock : Symptom::unguarded_write,
         {seen_, request.unguarded_read});
  }
}

void SymptomChecker::read(Request& request, Transaction* transaction, const Operation& operation) {
  const auto holds_rows = [](const Transaction& open) { return !open.locking.empty(); };
  request.read_is_guarded = !request.locks.empty() || find_last(request.transactions, holds_rows) != nullptr;
  if (!request.read_is_guarded) request.unguarded_read = operation.statement;
  if (transaction == nullptr) return;
  remember(transaction->reading, operation.statement);
  if (operation.isolation != Isolation::repeatable_read) return;
  const Place here{seen_, operation.statement};
  if (transaction->met_duplicate && transaction->has_snapshot) flag(request, Symptom::snapshot_after_duplicate, here);
  if (transaction->snapshot_predates_lock) flag(request, Symptom::stale_snapshot, here);
  transaction->has_snapshot = true;
}

void SymptomChecker::follow_session(Request& request, const Operation& operation, const Answer& answer) {
  const Statement& statement = *operation.statement;
  const Place here{seen_, &statement};
  if (statement.reads_session && request.changed_session && request.session != operation.connection) {
    flag(request, Symptom::foreign_session, here);
  }
  const auto is_id = [](const Placeholder& placeholder) { return placeholder.name == "insert_id"; };
  if (request.last_id_was_zero && find_last(statement.placeholders, is_id) != nullptr) {
    flag(request, Symptom::insert_id_zero, here);
  }
  if (statement.effect == Effect::write) request.last_id_was_zero = answer.id == 0;
  if (statement.effect == Effect::write || !statement.variables_set.empty()) {
    request.changed_session = true;
    request.session = operation.connection;
  }
}

void SymptomChecker::failed(Request& request, Transaction* transaction, const Operation& operation,
                            const Answer& answer) {
  const Statement& statement = *operation.statement;
  const Place here{seen_, &statement};
  const bool on_metadata =
      operation.kind == Kind::sql && !statement.locks_rows() && operation.isolation != Isolation::serializable;
  const auto [entry, is_new] = error_places_.try_emplace({&statement, answer.error}, evidence_.errors.size());
  if (is_new && !answer.connection_lost) {
    evidence_.errors.push_back({answer.error, statement.where.line == 0 ? "" : statement.where.text(),
                                shortened(describe(operation)), answer.text, statement.no_wait, on_metadata});
  }
  if (answer.connection_lost) return void(error_places_.erase(entry));
  ++evidence_.errors[entry->second].count;
  for (const auto& other : request.transactions) {
    if (answer.error != wait_timeout_error || &other == transaction || statement.no_wait) continue;
    if (names_table(other.locking, statement.table) || (on_metadata && names_table(other.reading, statement.table))) {
      flag(request, on_metadata ? Symptom::own_metadata_lock : Symptom::waited_on_own_transaction, here);
    }
  }
  if (transaction == nullptr) return;
  transaction->met_duplicate |= answer.error == duplicate_key_error;
  if (answer.error != row_deadlock_error) return;
  predecessors_[&statement] = transaction->locking;
  *transaction = {.connection = operation.connection, .caught_deadlock = here};
}

void SymptomChecker::ended(Request& request, bool leaks_locks) {
  while (!request.locks.empty()) {
    const Lock lock = std::move(request.locks.back());
    request.locks.pop_back();
    leave(request, lock);
    if (leaks_locks) flag(request, Symptom::leaked_lock, lock.taken);
  }
  request.transactions.clear();
  request = {.transactions = std::move(request.transactions),
             .locks = std::move(request.locks),
             .borrowed = std::move(request.borrowed)};
}

}  // namespace locktest
