#include "search/state.hpp"

namespace locktest::search {
namespace {

using Delay = Operation::Delay;
using Kind = Operation::Kind;
using Standing = Position::State;

template <class Versions>
Hash version_of(const Versions& versions, Hash key) {
  const auto found = versions.find(key);
  return found == versions.end() ? 0 : found->second;
}

template <class Versions>
Hash digest_of(const Versions& versions) {
  Hash hash = 0;
  for (const auto& [key, version] : versions) hash = mix(hash, key, version);
  return hash;
}

Hash counter_of(size_t table) { return mix(0, "counter", table); }

Access access_of(const Operation& operation) {
  Access access{.kind = operation.kind,
                .delay = operation.delay,
                .session = operation.shares_session ? mix(0, "session", operation.label) : 0,
                .transaction = operation.transaction,
                .isolation = operation.isolation,
                .footprint = operation.footprint,
                .has_subquery = operation.statement != nullptr && operation.statement->has_subquery};
  if (operation.footprint != nullptr && operation.footprint->reads_clock) access.resource = mix(0, "clock");
  if (!operation.resource.empty() && !operation.is_private) access.resource = mix(0, operation.resource);
  access.can_block = access.resource != 0 && (operation.kind == Kind::borrow || operation.kind == Kind::lock ||
                                              operation.kind == Kind::await_batch);
  return access;
}

Hash learnt_from(const Operation& operation, const Answer& answer) {
  Hash hash = mix(answer.digest, operation.kind, answer.error, answer.count, answer.id);
  for (const auto& [name, value] : answer.row) hash = mix(hash, value.is_null(), value.data);
  // Which connection it got, or which status.
  const bool tells = operation.kind == Kind::call || (operation.kind == Kind::borrow && !operation.is_private);
  return tells ? mix(hash, answer.text) : hash;
}

bool takes_locks(const Access& access, size_t table) {
  return access.footprint->locks.contains(table) ||
         (access.isolation == Isolation::serializable && access.transaction > 0);
}

bool reads_snapshot(const Access& access) {
  return access.isolation == Isolation::repeatable_read && access.transaction > 0 &&
         (access.footprint->locks != access.footprint->reads || access.has_subquery);
}

}  // namespace

bool Effect::is_quiet() const {
  return stances.size() == 1 && stances[0].state != Standing::waiting &&
         std::none_of(acts.begin(), acts.end(), [](const Act& act) { return act.failed; });
}

Effect effect_of(std::span<const Event> events, const std::vector<Position>& before,
                 const std::vector<Position>& positions) {
  Effect effect;
  UserSet moved;
  for (const Event& event : events) {
    const auto user = static_cast<size_t>(event.worker);
    const auto& [error, count] = std::tie(event.answer.error, event.answer.count);
    const bool in_server = event.type == Event::Type::waits && positions[user].state == Standing::waiting;
    const bool calls = event.type == Event::Type::sent && event.operation.kind == Kind::call;
    if (event.type == Event::Type::answered || in_server || calls) {
      moved.set(user);
      const bool answered = event.type == Event::Type::answered;
      effect.acts.push_back({event.worker, access_of(event.operation), answered, error != 0, count > 0,
                             event.answer.in_transaction, answered ? learnt_from(event.operation, event.answer) : 0,
                             event.answer.resource_state});
      effect.outline = mix(effect.outline, user, event.operation.kind, answered, error);
    }
  }
  for (size_t user = 0; user < positions.size(); ++user) {
    const auto waits = [&](const std::vector<Position>& at) { return at[user].state == Standing::waiting; };
    if (!before.empty() && !moved[user] && waits(before) == waits(positions)) continue;
    const auto& [state, next, outcome] = positions[user];
    const bool done = state == Standing::done;
    effect.stances.push_back({static_cast<int>(user), state == Standing::blocked ? Standing::ready : state,
                              done ? Access{} : access_of(next), outcome});
    effect.outline =
        mix(effect.outline, user, effect.stances.back().state, done ? index_of(outcome) : index_of(next.kind),
            done || next.statement == nullptr ? "" : next.statement->table,
            done || next.footprint == nullptr ? 0 : next.footprint->writes.size());
  }
  return effect;
}

Hash State::inputs(int user, const Access& access, bool with_others_locks) const {
  Hash hash = mix(epoch_, user, users_[static_cast<size_t>(user)].past, version_of(shared_, access.resource),
                  version_of(shared_, access.session));
  if (access.footprint == nullptr) return hash;
  const auto snapshot = reads_snapshot(access) ? snapshots_.find({user, access.transaction}) : snapshots_.end();
  for (const size_t table : access.footprint->reads) {
    const bool locks = takes_locks(access, table);
    if (snapshot != snapshots_.end()) hash = mix(hash, version_of(snapshot->second.committed, table));
    if (snapshot == snapshots_.end() || !snapshot->second.certain || locks) {
      hash = mix(hash, version_of(committed_, table));
    }
    if (access.footprint->numbers.contains(table)) hash = mix(hash, version_of(shared_, counter_of(table)));
    const bool sees_others = (locks && with_others_locks) || access.isolation == Isolation::read_uncommitted;
    for (const Entry& entry : entries_) {
      const bool own_write = entry.writes && entry.user == user && entry.transaction == access.transaction;
      if (entry.table == table && (sees_others || own_write)) hash = mix(hash, entry.hash);
    }
  }
  return hash;
}

Hash State::key(int user) const {
  if (user == timeout || stance(user).next.affects_everything()) return mix(whole(), user);
  return inputs(user, stance(user).next, true);
}

Hash State::locks_digest() const {
  Hash hash = mix(epoch_, digest_of(committed_), digest_of(shared_));
  for (const Entry& entry : entries_) hash = mix(hash, entry.table, entry.hash);
  for (const int user : waiting_order_) hash = mix(hash, user);
  return hash;
}

Hash State::key_with_waiters(int user) const {
  Hash hash = 0;
  for (const User& other : users_) {
    if (other.stance->state != Standing::waiting) continue;
    hash = mix(hash, inputs(other.stance->user, other.stance->next, true));
    // Whoever has read a table in an open transaction holds its metadata lock, which no entry shows.
    if (other.stance->next.affects_everything()) hash = mix(hash, whole());
  }
  return hash == 0 ? 0 : mix(hash, key(user), locks_digest());
}

Hash State::whole() const {
  Hash hash = locks_digest();
  for (const User& user : users_) {
    hash = mix(hash, user.past, user.stance->state, user.others_progressed && user.stance->state != Standing::done);
  }
  for (const auto& [owner, snapshot] : snapshots_) {
    hash = mix(hash, owner.first, owner.second, digest_of(snapshot.committed));
  }
  return hash;
}

Hash State::result() const {
  Hash hash = mix(epoch_, digest_of(committed_));
  for (const User& user : users_) hash = mix(hash, user.stance->outcome);
  return hash;
}

void State::apply(int mover, const Effect& effect) {
  const bool has_begun = users_[0].stance != nullptr;
  const auto is_wide = [](const Effect::Act& act) { return act.access.affects_everything(); };
  if (has_begun && (!prunes_ || mover == timeout || std::any_of(effect.acts.begin(), effect.acts.end(), is_wide))) {
    epoch_ = mix(whole(), mover);
  }
  if (mover != timeout) {
    last_ = mover;
    if (stance(mover).next.delay != Delay::none) users_[static_cast<size_t>(mover)].others_progressed = false;
  }
  for (const auto& act : effect.acts) add(act);
  for (const auto& each : effect.stances) {
    users_[static_cast<size_t>(each.user)].stance = &each;
    std::erase(waiting_order_, each.user);
    if (each.state == Standing::done) note_progress(each.user);
  }
}

void State::add(const Effect::Act& act) {
  const Access& access = act.access;
  const Hash hash =
      mix(inputs(act.user, access, access.footprint != nullptr && access.footprint->skips_locked), act.learnt);
  if (access.session != 0) shared_[access.session] = hash;
  if (access.resource != 0 && (access.kind != Kind::call || !act.answered)) {
    shared_[access.resource] = act.resource_state != 0 ? act.resource_state : hash;
  }
  if (access.kind == Kind::sql) add_statement(act, hash);
  if (!act.answered) return;
  Hash& past = users_[static_cast<size_t>(act.user)].past;
  past = mix(past, act.learnt);
  const bool ends = access.kind == Kind::commit || access.kind == Kind::rollback;
  // An error can have rolled the transaction back; with no error, a statement has committed it.
  if (ends || (access.kind == Kind::sql && !act.in_transaction)) {
    end_transaction(act.user, access.transaction,
                    access.kind != Kind::rollback && (!act.failed || access.transaction == 0));
  }
  if (access.kind == Kind::unlock) note_progress(act.user);
}

void State::add_statement(const Effect::Act& act, Hash hash) {
  const Access& access = act.access;
  const Footprint& footprint = *access.footprint;
  const bool may_change =
      act.found || act.failed || !act.answered || !footprint.reshapes.empty() || footprint.writes.size() > 1;
  for (const size_t table : footprint.reads) {
    if (!takes_locks(access, table)) continue;
    const auto place = std::upper_bound(
        entries_.begin(), entries_.end(), std::pair(table, act.user),
        [](const auto& wanted, const Entry& entry) { return wanted < std::pair(entry.table, entry.user); });
    entries_.insert(place, {table, act.user, access.transaction, may_change && footprint.writes.contains(table), hash});
  }
  for (const size_t table : footprint.numbers) shared_[counter_of(table)] = hash;
  if (!reads_snapshot(access) || footprint.reads.empty()) return;
  Snapshot& snapshot = snapshots_[{act.user, access.transaction}];
  if (snapshot.certain) return;
  for (const auto& [table, version] : committed_) snapshot.committed[table] = mix(snapshot.committed[table], version);
  snapshot.certain = act.found && footprint.locks.empty();
}

void State::end_transaction(int user, int transaction, bool commits) {
  snapshots_.erase({user, transaction});
  const auto ended = std::erase_if(entries_, [&](const Entry& entry) {
    if (entry.user != user || entry.transaction != transaction) return false;
    // Writes that were open at once met no common row, and commute. A later one has the earlier in its hash.
    if (commits && entry.writes) committed_[entry.table] += entry.hash;
    return true;
  });
  if (commits && ended > 0) note_progress(user);
}

void State::note_progress(int user) {
  for (int other = 0; other < users(); ++other) users_[static_cast<size_t>(other)].others_progressed |= other != user;
}

std::vector<int> State::settle(UserSet blocked) {
  // A user who has slept moves once another has got somewhere, or when nobody else can.
  std::array<std::vector<int>, 3> by_delay;
  for (int user = 0; user < users(); ++user) {
    const auto& [id, state, next, outcome] = stance(user);
    if (state == Standing::waiting || blocked[static_cast<size_t>(user)]) {
      if (!contains(waiting_order_, user)) waiting_order_.push_back(user);
      continue;
    }
    std::erase(waiting_order_, user);
    if (state == Standing::done) continue;
    const bool rested = next.delay == Delay::until_progress && users_[static_cast<size_t>(user)].others_progressed;
    auto& group = by_delay[rested ? 0 : index_of(next.delay)];
    group.insert(user == last_ && next.delay == Delay::none ? group.begin() : group.end(), user);
  }
  return !by_delay[0].empty() ? by_delay[0] : !by_delay[1].empty() ? by_delay[1] : by_delay[2];
}

bool State::preempts(int user, const std::vector<int>& movable) const {
  return user != last_ && contains(movable, last_) && stance(last_).next.delay == Delay::none;
}

bool State::finished() const {
  return std::all_of(users_.begin(), users_.end(),
                     [](const User& user) { return user.stance->state == Standing::done; });
}

}  // namespace locktest::search
