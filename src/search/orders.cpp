#include "search/orders.hpp"

namespace locktest::search {
namespace {

constexpr int tries = 4;  // the server is free to pick another deadlock victim, and a guess can be wrong
constexpr int pruned_starts = 2;
constexpr int most_starts = 4;
constexpr size_t most_states = 3'000'000;

}  // namespace

Orders::Orders(bool prunes, Run run, std::function<void()> tick)
    : prunes_(prunes), run_(std::move(run)), tick_(std::move(tick)) {
  frontier_.emplace(0, Branch{});
}

std::optional<int> Orders::next_depth() const {
  return frontier_.empty() ? std::nullopt : std::optional(frontier_.begin()->first);
}

void Orders::advance(int preemptions) {
  while (next_depth().value_or(preemptions + 1) <= preemptions) {
    const auto next = frontier_.extract(frontier_.begin());
    follow(next.mapped(), next.key());
    if (std::exchange(must_start_over_, false)) start_over();
    if (visited_.size() < most_states) continue;
    gap_ = Gap::too_many;
    frontier_.clear();
  }
  if (!frontier_.empty()) return;
  visited_ = {};
  knowledge_ = {};
}

// What was known did not hold, so nothing that was skipped on its strength is covered.
void Orders::start_over() {
  prunes_ = prunes_ && ++fresh_starts_ < pruned_starts;
  frontier_.clear();
  visited_.clear();
  knowledge_ = {};
  frontier_.emplace(0, Branch{});
}

bool Orders::ensure(const std::shared_ptr<const Path>& path, const std::function<bool()>& is_known) {
  if (is_known()) return true;
  std::vector<int> choices;
  for (const Path* at = path.get(); at != nullptr; at = at->before.get()) choices.push_back(at->choice);
  std::reverse(choices.begin(), choices.end());
  for (int attempt = 0; attempt < tries; ++attempt) {
    bool hidden_waits = false;
    run_([&](Execution& execution) {
      Steps steps = play(execution, choices, knowledge_, prunes_);
      hidden_waits = execution.has_hidden_waits() && !execution.is_irregular();
      knowledge_.conclude(!execution.is_irregular() && !knowledge_.contradicted());
      return steps;
    });
    // Users who wait for each other inside the application share more than the model sees.
    must_start_over_ = hidden_waits && std::exchange(prunes_, false);
    if (must_start_over_) return false;
    if (is_known()) return true;
  }
  must_start_over_ = prunes_ || ++fresh_starts_ < most_starts;
  if (!must_start_over_) gap_ = Gap::unrepeatable;
  return false;
}

void Orders::follow(const Branch& branch, int preemptions) {
  std::shared_ptr<const Path> path = branch.path;
  if (!branch.state && !ensure(path, [&] { return knowledge_.start() != nullptr; })) return;
  State state = branch.state ? *branch.state : State(knowledge_.start()->stances.size(), prunes_);
  if (!branch.state) state.apply(State::timeout, *knowledge_.start());
  while (true) {
    if (path) {
      const Effect* effect = nullptr;
      if (!ensure(path, [&] { return (effect = knowledge_.effect(state, path->choice)) != nullptr; })) return;
      state.apply(path->choice, *effect);
    }
    if (state.finished()) {
      ensure(path, [&] { return knowledge_.has_result(state); });
      return;
    }
    std::optional<UserSet> blocked;
    if (!ensure(path, [&] { return (blocked = knowledge_.blocked(state)).has_value(); })) return;
    const std::vector<int> movable = state.settle(*blocked);
    if (!visited_.insert(state.identity()).second) return;
    constexpr size_t states_per_tick = 4096;
    if (visited_.size() % states_per_tick == 0) tick_();
    const auto here = movable.size() > 1 ? std::make_shared<const State>(state) : nullptr;
    for (size_t i = 1; i < movable.size(); ++i) {
      frontier_.emplace(preemptions + (state.preempts(movable[i], movable) ? 1 : 0),
                        Branch{here, std::make_shared<const Path>(Path{movable[i], path})});
    }
    path = std::make_shared<const Path>(Path{movable.empty() ? State::timeout : movable[0], path});
  }
}

}  // namespace locktest::search
