#include "result/diagnosis.hpp"

#include <fmt/format.h>

namespace locktest {
namespace {

struct Explanation {
  Symptom symptom;
  bool only_if_broken;  // right code can show this symptom too
  std::string_view unit;
  std::string_view cause;
  std::string_view remedy;
};

constexpr std::array<Explanation, 17> explanations{{
    {Symptom::released_before_commit, true, "request", "the lock was released before COMMIT in {}",
     "take the lock outside the transaction, so that the next holder reads committed data"},
    {Symptom::released_elsewhere, false, "time", "RELEASE_LOCK ran on another connection {}",
     "hold one connection from GET_LOCK to RELEASE_LOCK"},
    {Symptom::lock_shared, false, "request",
     "under load the pool lent a connection that held a named lock to other requests, and the lock let them in; the "
     "forced order has that happen to {}",
     "hold one connection from GET_LOCK to RELEASE_LOCK"},
    {Symptom::lock_connection_lost, false, "request",
     "the lock was lost with its connection while the work went on, in {}",
     "lock and work on one connection, so that both end together"},
    {Symptom::lease_expired, false, "request", "the Redis lease ran out before its holder was done, in {}",
     "no lease outlasts every pause: have the database check a fencing token"},
    {Symptom::two_holders, false, "time", "a request was given a lock that another still held, {}", ""},
    {Symptom::leaked_lock, false, "request", "the lock was leaked, still held after the request ended, in {}",
     "release it in a finally block, on the connection that took it"},
    {Symptom::committed_after_deadlock, true, "request",
     "a deadlock rolled the transaction back and was caught, and only what followed was committed, in {}",
     "let the deadlock end the transaction, and retry the whole of it"},
    {Symptom::foreign_session, true, "request",
     "session state, such as LAST_INSERT_ID(), was read after its connection had gone back to the pool, in {}",
     "hold one connection over both statements"},
    {Symptom::snapshot_after_duplicate, true, "request",
     "after a duplicate key, a read still used the snapshot from before that row, in {}",
     "run the transaction at READ COMMITTED"},
    {Symptom::stale_snapshot, true, "request", "a read under the lock used a snapshot older than the lock, in {}",
     "take the lock before the transaction's first plain SELECT"},
    {Symptom::unguarded_write, true, "request", "a write followed a read that no lock covered, in {}", ""},
    {Symptom::read_before_lock, true, "request", "a read ran before the lock was taken, and a write after it, in {}",
     "what was read may have changed by then: take the lock first"},
    {Symptom::waited_on_own_transaction, false, "request",
     "a new transaction waited for a row that its own outer transaction had locked, in {}; InnoDB sees no deadlock "
     "there",
     "do that work in the outer transaction"},
    {Symptom::own_metadata_lock, false, "request",
     "a statement waited for the metadata lock of its own request's open transaction, in {}",
     "end the transaction before that statement"},
    {Symptom::rollback_only, false, "request",
     "a failed inner transaction marked the outer one rollback-only, so its commit failed, in {}",
     "retry outside the outermost transaction"},
    {Symptom::insert_id_zero, false, "request",
     ":insert_id was 0, since the last write made no AUTO_INCREMENT value, in {}", ""},
}};

std::string_view two_holders_remedy(const Evidence& evidence) {
  if (evidence[Symptom::lease_expired] + evidence[Symptom::lock_connection_lost] + evidence[Symptom::lock_shared] > 0) {
    return "";
  }
  if (evidence.instances > 1 && evidence[Symptom::released_elsewhere] == 0) {
    return "a lock must be shared by all instances, as a mutex is not, and stay with one request";
  }
  return "a named lock belongs to its connection and lets the next borrower in: keep the connection while you hold it";
}

std::optional<Diagnosis> timeouts(const Evidence& evidence, const Tally& tally) {
  const int64_t pool_timeouts = tally.count(Outcome::pool_timeout);
  const int64_t lock_timeouts = tally.count(Outcome::lock_timeout);
  if (pool_timeouts + lock_timeouts == 0) return std::nullopt;
  const int needed = evidence.workers_per_instance * (evidence.connections_per_request - 1) + 1;
  if (evidence.pool_size < needed) {
    return Diagnosis{
        fmt::format("each request holds {} connections of one pool: {} need {}, or a separate lock pool",
                    evidence.connections_per_request, counted(evidence.workers_per_instance, "worker"), needed),
        fmt::format("the pool has {}; try --pool-size={}, or take the lock's connection from 'pool: lock'",
                    evidence.pool_size, needed)};
  }
  const bool leaked = evidence[Symptom::leaked_lock] + evidence[Symptom::released_elsewhere] > 0;
  if (lock_timeouts >= pool_timeouts) {
    return Diagnosis{
        counted(lock_timeouts, "request") + " gave up waiting for the lock",
        leaked
            ? ""
            : "hold the lock for less time, or raise its timeout; if giving up is intended, name it in 'on-timeout'"};
  }
  return Diagnosis{counted(pool_timeouts, "request") + " gave up waiting for a connection",
                   leaked ? "" : "hold connections for less time, or raise the pool's size or --pool-timeout"};
}

std::string quoted_at(const std::string& statement, const std::string& where) {
  return fmt::format("\"{}\"{}", statement, where.empty() ? "" : " at " + where);
}

std::string deadlock_remedy(const std::vector<DeadlockMember>& circle) {
  using Lock = DeadlockMember::Lock;
  const auto any = [&](auto matches) { return std::find_if(circle.begin(), circle.end(), matches) != circle.end(); };
  for (const auto& member : circle) {
    if (!member.missing_index.empty() && member.lock != Lock::upgrade) {
      return fmt::format("give `{}` an index on ({})", member.table, join(member.missing_index));
    }
  }
  if (any([](const auto& member) { return member.lock == Lock::upgrade && member.through_foreign_key; })) {
    return "the foreign key's check takes the shared lock: update or lock the parent before inserting its child";
  }
  if (any([](const auto& member) { return member.lock == Lock::gap; })) {
    return "no order of rows avoids a gap lock: retry the whole transaction";
  }
  if (any([](const auto& member) { return member.lock == Lock::upgrade; })) {
    return "take the exclusive lock from the start, with FOR UPDATE";
  }
  return "lock the rows in one order in every transaction";
}

Diagnosis explain_deadlock(const ErrorSample& error, const Evidence& evidence) {
  const auto& circle = evidence.deadlock;
  const std::string lost = fmt::format("{}, {}", quoted_at(error.statement, error.where), counted(error.count, "time"));
  if (error.statement.find("GET_LOCK") != std::string::npos) {
    return {"a deadlock among named locks ended " + lost, "take the locks in one order in every request"};
  }
  if (circle.size() < 2) {
    return {fmt::format("a deadlock ended {} (with the PROCESS privilege the whole circle is shown)", lost),
            "retry the whole transaction"};
  }
  std::string cause = fmt::format("a deadlock of {} transactions ended {}.", circle.size(), lost);
  constexpr std::array<std::string_view, 3> locks{"a row", "a gap", "a shared lock that it must upgrade"};
  for (size_t i = 0; i < circle.size(); ++i) {
    const DeadlockMember& member = circle[i];
    cause += fmt::format("\n({}) {} waits for {} in index {} of `{}`, which ({}) locked by {}", i + 1,
                         quoted_at(member.statement, member.where), locks[index_of(member.lock)], member.index,
                         member.table, (i + 1) % circle.size() + 1, join(member.takers, " or "));
    if (!member.missing_index.empty()) {
      cause += fmt::format("; it scans rows that it does not want, for lack of an index on ({})",
                           join(member.missing_index));
    }
  }
  return {cause, deadlock_remedy(circle)};
}

Diagnosis explain_wait(const ErrorSample& error, const Evidence& evidence) {
  const std::string statement = quoted_at(error.statement, error.where);
  const std::string times = counted(error.count, "time");
  if (error.no_wait) {
    return {fmt::format("{} found its row locked {}, and NOWAIT gives up at once", statement, times),
            "wait for the row instead, or give that error an outcome with 'on-error'"};
  }
  if (error.needs_no_row_lock) return {fmt::format("{} gave up waiting for a metadata lock {}", statement, times)};
  return {
      fmt::format("{} gave up waiting for a row lock {}", statement, times),
      evidence[Symptom::waited_on_own_transaction] > 0 ? "" : "keep transactions shorter, or raise --row-lock-timeout"};
}

// The kind of failure that an error leads to where nothing catches it.
Outcome outcome_of(const ErrorSample& error) {
  if (error.code == 1213 || error.code == 3058) return Outcome::deadlock;
  return error.code == 1205 || error.code == 3572 ? Outcome::row_lock_timeout : Outcome::sql_error;
}

}  // namespace

std::vector<Diagnosis> diagnose_symptoms(const Evidence& evidence, bool broken) {
  std::vector<Diagnosis> diagnoses;
  for (const auto& [symptom, only_if_broken, unit, cause, remedy] : explanations) {
    if (evidence[symptom] == 0 || (only_if_broken && !broken)) continue;
    const std::string& place = evidence.places[index_of(symptom)];
    diagnoses.push_back(
        {fmt::format(fmt::runtime(cause), counted(evidence[symptom], unit)) + (place.empty() ? "" : ": " + place),
         std::string(symptom == Symptom::two_holders ? two_holders_remedy(evidence) : remedy), symptom});
  }
  return diagnoses;
}

std::vector<Diagnosis> diagnose_failures(const Evidence& evidence, const Tally& tally) {
  std::vector<Diagnosis> diagnoses;
  if (const auto timeout = timeouts(evidence, tally)) diagnoses.push_back(*timeout);
  // A real application turns every error into its own answer.
  const int64_t opaque = tally.count(Outcome::http_error) + tally.count(Outcome::command_error);
  for (const Outcome outcome : {Outcome::deadlock, Outcome::row_lock_timeout, Outcome::sql_error}) {
    const ErrorSample* error = nullptr;
    for (const auto& each : evidence.errors) {
      if (outcome_of(each) == outcome && (error == nullptr || each.count > error->count)) error = &each;
    }
    if (error == nullptr || tally.count(outcome) + opaque == 0) continue;
    if (outcome != Outcome::sql_error) {
      diagnoses.push_back((outcome == Outcome::deadlock ? explain_deadlock : explain_wait)(*error, evidence));
      continue;
    }
    diagnoses.push_back(
        {fmt::format("{} failed {}: {} (error {})", quoted_at(error->statement, error->where),
                     counted(error->count, "time"), error->message, error->code),
         opaque > 0 ? "" : "if the application expects this error, give it an outcome with 'on-error'"});
  }
  const auto add = [&](Outcome outcome, std::string_view what, std::string_view remedy) {
    const int64_t count = tally.count(outcome);
    if (count > 0) diagnoses.push_back({fmt::format("{} {}", counted(count, "request"), what), std::string(remedy)});
  };
  if (evidence[Symptom::retried] == 0) {
    add(Outcome::conflict, "lost to another writer, and nothing tried again", "put a 'retry' around the transaction");
  } else if (evidence[Symptom::rollback_only] == 0) {
    add(Outcome::conflict, "lost to another writer on the last attempt",
        "allow more attempts or a longer backoff; on a hot row, a lock does better");
  }
  add(Outcome::connection_lost, "lost the connection before COMMIT, and so was rolled back", "");
  add(Outcome::unknown, "got no reply, so the work may or may not be done", "");
  add(Outcome::http_error, "got an answer of 500 or above", "");
  add(Outcome::command_error, "ended with an exit code that 'on-exit' does not name", "");
  if (diagnoses.empty() && tally.count(OutcomeKind::technical) > 0) {
    diagnoses.push_back({"the scenario's own steps ended requests with " + tally.list({OutcomeKind::technical})});
  }
  return diagnoses;
}

void defer_to_anomaly(Evidence& evidence, const Finding& finding) {
  if (!finding.anomaly) return;
  const std::string& stale = finding.anomaly->statement;
  if (!stale.empty() && stale != evidence.places[index_of(Symptom::read_before_lock)]) {
    evidence[Symptom::read_before_lock] = 0;
  }
}

std::vector<Diagnosis> diagnose(const Finding& finding) {
  const bool violated = finding.verdict == Verdict::violated;
  Evidence evidence = finding.evidence;
  // The comparison says the same, and more exactly.
  if (finding.anomaly) evidence[Symptom::unguarded_write] = 0;
  defer_to_anomaly(evidence, finding);
  std::vector<Diagnosis> all = diagnose_symptoms(evidence, violated && !finding.serial);
  if (finding.anomaly) {
    const bool has_remedy =
        std::any_of(all.begin(), all.end(), [](const Diagnosis& each) { return !each.remedy.empty(); });
    all.push_back({finding.anomaly->diagnosis.cause, has_remedy ? "" : finding.anomaly->diagnosis.remedy});
  } else if (violated) {
    all.push_back({fmt::format("{}; the data was written by {}",
                               finding.serial
                                   ? "no race is needed"
                                   : "each statement is answered as in a serial order, but they take effect in another",
                               evidence.writes.empty() ? "the setup alone" : join(evidence.writes))});
  }
  Names tables;
  for (const auto& difference : finding.inspection.differences) {
    if (!difference.table.empty()) tables.push_back("`" + difference.table + "`");
  }
  if (!tables.empty()) all.push_back({"no serial order leaves this data in " + join(tables)});
  for (auto& failure : diagnose_failures(evidence, finding.tally)) all.push_back(std::move(failure));
  return all;
}

}  // namespace locktest
