#include "search/knowledge.hpp"

namespace locktest::search {
namespace {

using Kind = Operation::Kind;

// Whether the step can end another user's wait even when nothing else comes of it.
bool releases(const State& state, int mover) {
  if (mover == State::timeout) return true;
  const Access& next = state.stance(mover).next;
  return next.kind == Kind::commit || next.kind == Kind::rollback || next.kind == Kind::unlock ||
         next.kind == Kind::call;
}

bool can_block(const State& state, int user) {
  return state.stance(user).state == Position::State::ready && state.stance(user).next.can_block;
}

}  // namespace

const Effect* Knowledge::find(Hash key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

const Effect* Knowledge::effect(const State& state, int mover) const {
  const Hash with_waiters = state.key_with_waiters(mover);
  if (with_waiters == 0) return find(state.key(mover));
  if (const Effect* exact = find(with_waiters)) return exact;
  const Effect* alone = releases(state, mover) ? nullptr : find(state.key(mover));
  return alone != nullptr && alone->is_quiet() ? alone : nullptr;
}

std::optional<UserSet> Knowledge::blocked(const State& state) const {
  UserSet blocked;
  for (int user = 0; user < state.users(); ++user) {
    if (!can_block(state, user)) continue;
    const auto fact = facts_.find(state.key(user));
    if (fact == facts_.end()) return std::nullopt;
    blocked[static_cast<size_t>(user)] = fact->second;
  }
  return blocked;
}

const Effect& Knowledge::keep(const Effect* known, Hash key, Effect effect) {
  if (known != nullptr && known->outline == effect.outline) return *known;
  const Effect& kept = effects_.emplace_back(std::move(effect));
  if (known != nullptr || !by_key_.emplace(key, &kept).second) {
    contradicted_ = true;
  } else {
    recent_.push_back(key);
  }
  return kept;
}

const Effect& Knowledge::learn(const State& state, int mover, Effect effect) {
  const Hash with_waiters = state.key_with_waiters(mover);
  const bool involves_waiters = with_waiters != 0 && (releases(state, mover) || !effect.is_quiet());
  return keep(this->effect(state, mover), involves_waiters ? with_waiters : state.key(mover), std::move(effect));
}

void Knowledge::note(Hash key, bool fact) {
  const auto [known, is_new] = facts_.emplace(key, fact);
  if (is_new) recent_.push_back(key);
  contradicted_ = contradicted_ || known->second != fact;
}

void Knowledge::learn_blocked(const State& state, UserSet blocked) {
  for (int user = 0; user < state.users(); ++user) {
    if (can_block(state, user)) note(state.key(user), blocked[static_cast<size_t>(user)]);
  }
}

void Knowledge::conclude(bool trusted) {
  for (const Hash key : std::exchange(recent_, {})) {
    if (trusted) break;
    by_key_.erase(key);
    facts_.erase(key);
  }
  contradicted_ = false;
}

}  // namespace locktest::search
