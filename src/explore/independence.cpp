#include "explore/independence.hpp"

namespace locktest::explore {
namespace {

using Kind = Move::Kind;

// Nobody ever waits for a connection, and it does not matter which one they get.
bool pools_are_ample(const Program& program, const Settings& settings) {
  const auto is_ample = [&](PoolKind pool) {
    return settings.size_of(pool, program.traits) >=
           settings.workers_per_instance() * program.traits.connections[index_of(pool)];
  };
  return !program.traits.keeps_session_state && !program.traits.leaves_locks_in_pool && is_ample(PoolKind::main) &&
         is_ample(PoolKind::lock);
}

// A consistent read sees nothing of it until it commits.
bool is_unseen(const Move& move) { return move.kind == Kind::rollback || (move.kind == Kind::sql && move.transaction); }

}  // namespace

Independence::Independence(const Program& program, const Settings& settings, const mysql::Schema& schema,
                           Isolation session_isolation, bool enabled)
    : enabled_(enabled),
      plain_schema_(!schema.has_stored_code && schema.all_innodb),
      pools_are_ample_(!schema.has_stored_code && pools_are_ample(program, settings)),
      session_isolation_(session_isolation) {}

bool Independence::is_private(const Move& move) const {
  if (!enabled_) return false;
  if (move.kind == Kind::borrow || move.kind == Kind::give_back) return pools_are_ample_;
  return move.kind == Kind::begin || (is_quiet_read(move) && !move.statement->reads_table());
}

bool Independence::commute(const Move& first, const Move& second, bool row_wait_open) const {
  if (!enabled_) return false;
  // Pools, locks and batches are apart from the data.
  if (!first.resource.empty() || !second.resource.empty()) return first.resource != second.resource;
  if (row_wait_open) return false;
  return (is_quiet_read(first) && (is_quiet_read(second) || is_unseen(second))) ||
         (is_quiet_read(second) && is_unseen(first));
}

// It takes no lock and sees only what is committed.
bool Independence::is_quiet_read(const Move& move) const {
  if (!plain_schema_ || move.kind != Kind::sql || move.statement->effect != Statement::Effect::plain_read) return false;
  const Isolation isolation = move.transaction.value_or(session_isolation_);
  return move.statement->qualifiers.empty() &&
         (isolation == Isolation::read_committed || isolation == Isolation::repeatable_read);
}

}  // namespace locktest::explore
