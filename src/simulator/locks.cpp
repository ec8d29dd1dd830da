#include "simulator/locks.hpp"

#include "mysql/named_locks.hpp"

namespace locktest {

using Kind = Operation::Kind;

std::string lease_token(const Simulator& simulator, const Claim& claim) {
  return fmt::format("{}{}:{}", simulator.lock_prefix, claim.owner, claim.name);
}

HeldLock::HeldLock(Request& request, const LockScope& scope)
    : request_(request),
      simulator_(request.simulator),
      scope_(scope),
      claim_{scope.kind, request.values.render(scope.name), request.worker, simulator_.instance_of(request.worker),
             static_cast<uint64_t>(request.user->number)},
      timeout_(scope.timeout.value_or(simulator_.settings.lock_timeout)) {
  if (claim_.name.empty()) scope.name.where.fail("this lock name is empty");
  if (scope.kind == LockKind::named) {
    claim_.name = mysql::canonical_lock_name(simulator_.context.database.server.facts(), claim_.name);
  }
  // Where time stands still, a timeout that matters must be able to fire whenever the lock is taken.
  if (scope.works_without && simulator_.settings.in_search) timeout_ = {};
  reentered_ = std::any_of(request.locks.begin(), request.locks.end(),
                           [&](const Claim* held) { return held->kind == claim_.kind && held->name == claim_.name; });
}

HeldLock::Result HeldLock::acquire(Flow& failure) {
  Result result = Result::held;
  if (scope_.kind == LockKind::named) {
    failure = request_.with_connection([&] {
      Flow error;
      result = acquire_named(error);
      return error;
    });
  } else if (!reentered_ && scope_.kind == LockKind::redis) {
    result = acquire_lease();
  } else if (!reentered_) {
    result = answer(send(Kind::lock) == Turn::go &&
                    simulator_.locks.take_mutex(claim_, simulator_.waits.clock.now() + timeout_));
  }
  if (failure) return Result::failed;
  if (result == Result::held) request_.locks.push_back(&claim_);
  return result;
}

void HeldLock::release(Flow flow) {
  request_.locks.pop_back();
  if (!scope_.release_always && !request_.succeeds(flow)) return;
  if (scope_.kind == LockKind::named) {
    request_.with_connection([&] {
      release_named();
      return Flow();
    });
  } else if (!reentered_) {
    send(Kind::unlock);
    bool was_held = true;
    if (scope_.kind == LockKind::redis) {
      const std::string token = lease_token(simulator_, claim_);
      if (scope_.renew) simulator_.renewer->drop(token);
      was_held = request_.round_trip([&] { return simulator_.leases->release(claim_.name, token); });
    }
    simulator_.locks.release(claim_);
    request_.answer().count = was_held ? 1 : 0;
    if (!was_held) request_.answer().text = "it has run out";
    request_.answered();
  }
}

Turn HeldLock::send(Kind kind) {
  Operation& operation = request_.prepare(kind, &scope_.site);
  operation.resource = claim_.name;
  operation.lock = claim_.kind;
  if (kind == Kind::lock) operation.timeout = timeout_;
  if (claim_.kind != LockKind::named) {
    operation.connection = 0;
    operation.label.clear();
  }
  return request_.send();
}

HeldLock::Result HeldLock::answer(bool granted) {
  request_.answer().count = granted ? 1 : 0;
  request_.answer().text = !granted ? "timed out" : scope_.kind == LockKind::named ? "1" : "";
  request_.answered();
  return granted ? Result::held : Result::timed_out;
}

std::string HeldLock::server_name() const {
  return mysql::namespaced_lock_name(simulator_.context.database.server.facts(), simulator_.lock_prefix, claim_.name);
}

HeldLock::Result HeldLock::acquire_named(Flow& failure) {
  mysql::Connection& connection = *request_.current->connection;
  claim_.owner = connection.id();
  const Turn turn = send(Kind::lock);
  if (turn == Turn::timeout) return answer(false);
  std::optional<mysql::Error> error = mysql::Error{3058, "HY000", "Deadlock found when trying to get user-level lock"};
  if (turn == Turn::go) {
    const std::string sql = mysql::get_lock_sql(simulator_.context.database.server.facts(), server_name(), timeout_);
    const std::optional<bool> granted = request_.round_trip([&]() -> std::optional<bool> {
      simulator_.locks.enqueue(claim_, simulator_.waits.clock.now() + timeout_);
      const mysql::Reply& reply = connection.attempt(sql);
      simulator_.locks.dequeue(claim_);
      error = reply.error;
      const bool cancelled = simulator_.timekeeper.was_cancelled(claim_.worker) ||
                             (error && error->classify() == mysql::ErrorClass::cancelled);
      if (!cancelled && (error || reply.at(0, 0).is_null())) return std::nullopt;
      const bool held = cancelled ? holds_after_cancel() : reply.integer() == 1;
      if (held) simulator_.locks.grant(claim_);
      return held;
    });
    if (granted && !connection.lost()) return answer(*granted);
  }
  if (connection.lost() || (error && error->classify() == mysql::ErrorClass::deadlock)) {
    failure = connection.lost() ? Outcome::connection_lost : Outcome::deadlock;
    request_.answered({.error = error});
    return Result::failed;
  }
  if (!error) throw EnvironmentError("the server answers GET_LOCK with NULL, so named locks cannot be tested on it");
  if (error->is_bad_lock_name()) {
    scope_.name.where.fail("the server rejects the lock name '{}': {}", claim_.name, error->text());
  }
  throw EnvironmentError("the server rejects GET_LOCK, as some clusters and proxies do: {}", error->text());
}

// The lock can be granted in the moment that the wait is cancelled. Asking also uses up a KILL that came too late.
bool HeldLock::holds_after_cancel() {
  const std::string sql = fmt::format("SELECT IS_USED_LOCK({}) = CONNECTION_ID()", mysql::quote_text(server_name()));
  while (true) {
    const mysql::Reply& reply = request_.current->connection->attempt(sql);
    if (!reply.error) return reply.integer() == 1;
    if (reply.error->classify() != mysql::ErrorClass::cancelled) return false;
  }
}

void HeldLock::release_named() {
  send(Kind::unlock);
  claim_.owner = request_.current->connection->id();
  const mysql::Reply& reply = request_.query(fmt::format("SELECT RELEASE_LOCK({})", mysql::quote_text(server_name())));
  if (reply.error) return request_.answered(reply);
  if (reply.integer() == 1) simulator_.locks.release(claim_);
  request_.answer().count = reply.integer() == 1 ? 1 : 0;
  request_.answer().text = reply.at(0, 0).shown();
  request_.answered();
}

HeldLock::Result HeldLock::acquire_lease() {
  if (send(Kind::lock) != Turn::go) return answer(false);
  const Settings& settings = simulator_.settings;
  const Clock& clock = simulator_.waits.clock;
  LockTable& locks = simulator_.locks;
  const std::string token = lease_token(simulator_, claim_);
  const Duration lease = settings.in_search ? std::chrono::hours(1) : scope_.lease.value_or(settings.lease);
  const Duration deadline = clock.now() + timeout_;
  if (!scope_.poll) locks.enqueue(claim_, deadline);  // before the first try, so that no message is missed
  redis::Leases::Attempt attempt;
  while (true) {
    attempt = request_.round_trip([&] { return simulator_.leases->acquire(claim_.name, token, lease); });
    const Duration now = clock.now();
    if (attempt.fence > 0 || now >= deadline) break;
    locks.await_release(claim_, std::min(deadline, now + scope_.poll.value_or(attempt.holder_has)));
  }
  if (attempt.fence > 0) locks.grant(claim_);
  if (!scope_.poll) locks.dequeue(claim_);
  if (attempt.fence == 0) return answer(false);
  if (scope_.renew) simulator_.renewer->keep(token, claim_.name, lease);
  const int64_t fence = simulator_.last_fence = settings.fences_before + attempt.fence;
  request_.values.give(fence_slot, Value::of(fence));
  request_.answer().id = static_cast<uint64_t>(fence);
  return answer(true);
}

}  // namespace locktest
