#include "check/timings.hpp"

#include "base/hash.hpp"
#include "check/wording.hpp"

namespace locktest {
namespace {

using Kind = Operation::Kind;

std::optional<Phase> phase_of(const Operation& operation) {
  switch (operation.kind) {
    case Kind::borrow:
      return Phase::pool_wait;
    case Kind::lock:
    case Kind::await_batch:
      return Phase::lock_wait;
    case Kind::sql:
      return operation.statement->effect == Statement::Effect::locking_read ? Phase::lock_wait : Phase::sql;
    case Kind::begin:
    case Kind::unlock:
      return Phase::sql;
    case Kind::commit:
    case Kind::rollback:
      return Phase::commit;
    case Kind::sleep:
    case Kind::fault:
      return Phase::sleep;
    default:
      return std::nullopt;
  }
}

}  // namespace

TimingChecker::TimingChecker(std::vector<OutcomeType> outcomes, Names endpoints)
    : outcomes_(std::move(outcomes)),
      endpoint_names_(std::move(endpoints)),
      by_outcome_(outcomes_.size()),
      endpoints_(endpoint_names_.size(), {{}, std::vector<int64_t>(outcomes_.size())}) {}

void TimingChecker::add(const Event& event) {
  const auto index = static_cast<size_t>(event.worker);
  if (index >= workers_.size()) workers_.resize(index + 1);
  if (event.type == Event::Type::answered) {
    answered(workers_[index], event);
  } else if (event.type == Event::Type::request_began) {
    load_.most_concurrent = std::max(load_.most_concurrent, ++in_flight_);
  } else if (event.type >= Event::Type::request_ended) {
    while (!workers_[index].holds.empty()) release(workers_[index], workers_[index].holds[0].owner, event.at);
    if (event.type == Event::Type::request_ended) ended(event);
  } else if (event.type == Event::Type::sent && event.operation.kind == Kind::give_back) {
    load_.activity.set_connections(event.at, --connections_);
  }
}

void TimingChecker::answered(Worker& worker, const Event& event) {
  const Operation& operation = event.operation;
  const bool had = event.answer.error == 0 && event.answer.count > 0;
  if (const auto phase = phase_of(operation)) load_.phases[index_of(*phase)] += event.took;
  if (operation.kind == Kind::borrow && had) load_.activity.set_connections(event.at, ++connections_);
  if (operation.kind == Kind::commit || operation.kind == Kind::rollback) {
    release(worker, operation.connection, event.at);
  }
  if (operation.kind == Kind::unlock) release(worker, mix(0, operation.resource), event.at);
  if (operation.statement == nullptr || (operation.kind != Kind::sql && operation.kind != Kind::lock)) return;
  Site& site = sites_[operation.statement];
  ++site.count;
  site.spent += event.took;
  if (operation.kind == Kind::lock && had) {
    site.is_row = false;
    hold(worker, {&site, mix(0, operation.resource), mix(0, operation.resource), event.at});
  } else if (operation.statement->locks_rows() && event.answer.in_transaction && event.answer.error == 0) {
    const bool contended = had && !operation.statement->inserts && !operation.statement->skips_locked;
    hold(worker, {&site, operation.connection, contended ? mix(0, condition_of(operation.text)) : 0, event.at});
  }
}

void TimingChecker::hold(Worker& worker, const Hold& taken) {
  constexpr size_t most_holds = 200;
  if (worker.holds.empty()) worker.holding_since = taken.since;
  if (worker.holds.size() < most_holds) worker.holds.push_back(taken);
}

void TimingChecker::release(Worker& worker, uint64_t owner, Duration at) {
  const auto released = std::erase_if(worker.holds, [&](const Hold& held) {
    if (held.owner != owner) return false;
    if (held.key == 0) return true;
    held.site->held += at - held.since;
    // The space-saving count of heavy hitters: a newcomer takes the lightest place, and its weight.
    auto& favourites = held.site->favourites;
    auto* favourite = &*std::min_element(favourites.begin(), favourites.end(), [&](const auto& a, const auto& b) {
      return std::pair(a.key != held.key, a.weight) < std::pair(b.key != held.key, b.weight);
    });
    if (favourite->key != held.key) *favourite = {.key = held.key, .weight = favourite->weight};
    *favourite = {held.key, favourite->count + 1, favourite->weight + 1, favourite->held + at - held.since};
    return true;
  });
  if (released > 0 && worker.holds.empty()) load_.phases[index_of(Phase::lock_held)] += at - worker.holding_since;
}

void TimingChecker::ended(const Event& event) {
  --in_flight_;
  const Duration latency = event.queued + event.took;
  by_outcome_[index_of(event.outcome)].add(latency);
  all_.add(latency);
  queue_wait_.add(event.queued);
  if (event.endpoint >= 0) {
    Endpoint& endpoint = endpoints_[static_cast<size_t>(event.endpoint)];
    endpoint.latency.add(latency);
    ++endpoint.outcomes[index_of(event.outcome)];
  }
  load_.activity.complete(event.at, outcomes_[index_of(event.outcome)].kind == OutcomeKind::success);
  load_.wall_seconds = std::max(load_.wall_seconds, to_seconds(event.at));
}

Tally TimingChecker::tally() const {
  Tally tally;
  for (size_t i = 0; i < outcomes_.size(); ++i) tally.outcomes.push_back({outcomes_[i], by_outcome_[i].summary()});
  return tally;
}

// One holder at a time: the row or lock that is held longest in all bounds the rate of the whole mix.
std::optional<Ceiling> TimingChecker::ceiling() const {
  std::optional<Ceiling> lowest;
  Duration longest{};
  for (const auto& [statement, site] : sites_) {
    if (statement->words.contains("share")) continue;
    for (const auto& favourite : site.favourites) {
      constexpr int64_t telling_count = 20;
      if (favourite.held <= longest || favourite.count < telling_count) continue;
      longest = favourite.held;
      lowest = {site.is_row ? fmt::format("the row of `{}`", statement->table) : "the lock",
                site.is_row,
                cite(*statement),
                to_milliseconds(longest) / static_cast<double>(favourite.count),
                static_cast<double>(favourite.count) / static_cast<double>(std::max<int64_t>(all_.count(), 1)),
                static_cast<double>(all_.count()) / to_seconds(longest)};
    }
  }
  return lowest;
}

Load TimingChecker::load() const {
  Load load = load_;
  load.latency = all_.summary();
  for (size_t i = 0; i < endpoints_.size(); ++i) {
    EndpointFigures& figures = load.endpoints.emplace_back(
        EndpointFigures{endpoint_names_[i], Tally::of(outcomes_), endpoints_[i].latency.summary()});
    for (size_t j = 0; j < outcomes_.size(); ++j) figures.tally.outcomes[j].latency.count = endpoints_[i].outcomes[j];
  }
  for (const auto& [statement, site] : sites_) {
    load.statements.push_back({shortened(statement->text), statement->where.line == 0 ? "" : statement->where.text(),
                               site.count, to_seconds(site.spent), to_seconds(site.held),
                               statement->locks_rows() && !statement->inserts});
  }
  std::sort(load.statements.begin(), load.statements.end(),
            [](const auto& a, const auto& b) { return a.seconds + a.held_seconds > b.seconds + b.held_seconds; });
  constexpr size_t most_statements = 20;
  load.statements.resize(std::min(load.statements.size(), most_statements));
  load.ceiling = ceiling();
  return load;
}

}  // namespace locktest
