#include "simulator/simulator.hpp"

#include <future>

#include "base/random.hpp"

namespace locktest {
namespace {

bool uses_sessions(const Program& program, Footprints* footprints) {
  return program.traits.keeps_session_state ||
         (footprints != nullptr &&
          std::any_of(program.step_statements.begin(), program.step_statements.end(),
                      [&](const Statement& statement) { return footprints->of(statement).uses_session; }));
}

bool pools_are_ample(const Program& program, const Settings& settings) {
  const auto is_ample = [&](PoolKind pool) {
    return settings.size_of(pool, program.traits) >=
           settings.workers_per_instance() * program.traits.connections[index_of(pool)];
  };
  return is_ample(PoolKind::main) && is_ample(PoolKind::lock);
}

}  // namespace

Simulator::Simulator(Context& its_context, Settings its_settings, const Surroundings& its_surroundings)
    : context(its_context),
      program(context.program),
      settings(its_settings),
      surroundings(its_surroundings),
      lock_prefix("locktest:" + unique_token() + ":"),
      isolation(settings.isolation.value_or(parse_isolation(context.database.server.facts().isolation))),
      keeps_session_state(uses_sessions(program, surroundings.footprints)),
      pools_are_private(!settings.reorders_everything && !keeps_session_state && !program.traits.leaves_locks_in_pool &&
                        pools_are_ample(program, settings)),
      waits(settings.workers),
      last_fence(settings.fences_before),
      deciders_(static_cast<size_t>(settings.deciders(program.traits))) {
  for (int instance = 0; instance < settings.instances; ++instance) {
    const std::string owner = settings.instances > 1 ? fmt::format("app{}.", instance + 1) : "";
    const std::string suffix = settings.instances > 1 ? fmt::format(" of instance {}", instance + 1) : "";
    pools_.emplace_back(waits, "main pool" + suffix, settings.size_of(PoolKind::main, program.traits), owner + "c");
    pools_.emplace_back(waits, "lock pool" + suffix, settings.size_of(PoolKind::lock, program.traits), owner + "L");
  }
  if (!program.traits.uses_redis) return;
  if (!context.redis) throw EnvironmentError("'{}' needs Redis", program.strategy);
  // The braces put all keys into one slot of a cluster.
  leases = std::make_unique<redis::Leases>(*context.redis, "locktest:{" + unique_token() + "}:", settings.workers,
                                           [this](const std::string& name) { locks.announce_release(name); });
  renewer = std::make_unique<Renewer>(*leases);
}

void Simulator::open(Pooled& pooled) {
  pooled.returned_at = RealClock::now();
  if (!spares_.empty()) {
    pooled.connection = std::move(spares_.back());
    spares_.pop_back();
    return;
  }
  pooled.connection = context.database.server.connect(settings.counts_changed_rows);
  if (waits.aborted()) throw Interrupted();  // it came too late to be severed
  // Connector/J makes every session strict, whatever the server's default.
  std::string sql = "SET SESSION sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_TRANS_TABLES')";
  if (settings.row_lock_timeout) {
    const double seconds = to_seconds(*settings.row_lock_timeout);
    sql += fmt::format(", SESSION innodb_lock_wait_timeout = {:.0f}", seconds);
    // A search would spend all its time on a request that waits for its own metadata lock.
    if (settings.in_search) sql += fmt::format(", SESSION lock_wait_timeout = {:.0f}", seconds);
  }
  pooled.connection->run(sql);
  if (settings.in_search) context.database.server.count_on_one_thread(*pooled.connection);
  if (settings.isolation) pooled.connection->run("SET SESSION TRANSACTION ISOLATION LEVEL " + isolation_sql(isolation));
}

void Simulator::fill_pools() {
  std::vector<Pooled*> places;
  for (auto& pool : pools_) {
    for (auto& pooled : pool.places()) places.push_back(&pooled);
  }
  std::atomic<size_t> next = 0;
  const auto open_some = [&] {
    for (size_t i = next++; i < places.size(); i = next++) {
      context.database.check();
      open(*places[i]);
    }
  };
  constexpr size_t side_by_side = 4;  // a handshake is mostly waiting
  std::array<std::future<void>, side_by_side> openers;
  for (auto& opener : openers) opener = std::async(std::launch::async, open_some);
  for (auto& opener : openers) opener.get();
  for (Pooled* pooled : places) pooled->returned_at = RealClock::now();
}

void Simulator::leave_spares() {
  if (keeps_session_state || program.traits.locks_metadata) return;
  for (auto& pool : pools_) {
    for (auto& pooled : pool.places()) {
      if (pooled.connection && !pooled.connection->lost()) spares_.push_back(std::move(pooled.connection));
    }
  }
  context.spares = std::move(spares_);
}

mysql::Reply Simulator::decide(int worker, const std::string& sql) {
  Decider& decider = deciders_[static_cast<size_t>(worker) % deciders_.size()];
  const std::lock_guard guard(decider.mutex);
  if (!decider.connection) decider.connection = context.database.server.connect();
  mysql::Reply reply = decider.connection->attempt(sql);
  if (waits.aborted()) throw Interrupted();
  return reply;
}

Simulator::Obstacle Simulator::obstacle(int worker, const Operation& operation) {
  if (operation.kind == Operation::Kind::await_batch) return {batches.blockers(operation.resource, worker)};
  if (operation.kind == Operation::Kind::borrow) {
    const Pool& main = pool(worker, PoolKind::main);
    return {(main.name() == operation.resource ? main : pool(worker, PoolKind::lock)).blockers()};
  }
  if (operation.kind != Operation::Kind::lock) return {};
  const bool named = operation.lock == LockKind::named;
  const auto hold = locks.holder({operation.lock, operation.resource, worker, instance_of(worker)});
  if (!hold || (named && hold->owner == operation.connection)) return {};
  return {{hold->worker}, named ? hold->owner : 0};
}

void Simulator::abort() {
  waits.abort();
  context.database.server.sever_all();
  if (surroundings.caller != nullptr) surroundings.caller->abort();
}

}  // namespace locktest
