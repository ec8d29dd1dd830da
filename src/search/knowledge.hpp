#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "search/state.hpp"

namespace locktest::search {

// What the executions of one case have shown: the effect of each step, by all that it depends on.
class Knowledge {
 public:
  [[nodiscard]] const Effect* start() const { return find(0); }
  [[nodiscard]] const Effect* effect(const State& state, int mover) const;
  [[nodiscard]] std::optional<UserSet> blocked(const State& state) const;
  [[nodiscard]] bool has_result(const State& state) const { return facts_.contains(state.result()); }

  // Each keeps what was known before, if that agrees but for values; otherwise the knowledge is contradicted.
  const Effect& learn_start(Effect effect) { return keep(start(), 0, std::move(effect)); }
  const Effect& learn(const State& state, int mover, Effect effect);
  void learn_blocked(const State& state, UserSet blocked);
  void learn_result(const State& state) { note(state.result(), true); }

  [[nodiscard]] bool contradicted() const { return contradicted_; }

  // Ends the learning from one execution, and unless it is `trusted` takes all that back.
  void conclude(bool trusted);

 private:
  [[nodiscard]] const Effect* find(Hash key) const;
  const Effect& keep(const Effect* known, Hash key, Effect effect);
  void note(Hash key, bool fact);

  std::deque<Effect> effects_;
  std::unordered_map<Hash, const Effect*> by_key_;
  std::unordered_map<Hash, bool> facts_;
  std::vector<Hash> recent_;
  bool contradicted_ = false;
};

}  // namespace locktest::search
