#include "search/player.hpp"

#include "check/wording.hpp"

namespace locktest::search {
namespace {

using Kind = Operation::Kind;
using Standing = Position::State;

void take(Execution& execution, int user, Steps& steps) {
  steps.push_back({user, execution.positions()[static_cast<size_t>(user)].next.kind});
  execution.step(user);
}

template <class Predicate>
std::optional<int> find_user(const Execution& execution, Predicate matches) {
  const auto& positions = execution.positions();
  const auto found = std::find_if(positions.begin(), positions.end(), matches);
  return found == positions.end() ? std::nullopt : std::optional(static_cast<int>(found - positions.begin()));
}

void take_private_steps(Execution& execution, Steps& steps) {
  while (const auto user = find_user(execution, [](const Position& position) {
           return position.state == Standing::ready && position.next.is_private &&
                  position.next.delay == Operation::Delay::none;
         })) {
    take(execution, *user, steps);
  }
}

bool is_ready(const Position& position) { return position.state == Standing::ready; }
bool is_unfinished(const Position& position) { return position.state != Standing::done; }

// Only a wait that was guessed wrongly leaves the model with nothing to go by.
std::vector<int> movable_users(const Execution& execution, State& state, Knowledge& knowledge) {
  UserSet blocked;
  for (size_t user = 0; user < execution.positions().size(); ++user) {
    blocked[user] = execution.positions()[user].state == Standing::blocked;
  }
  knowledge.learn_blocked(state, blocked);
  std::vector<int> movable = state.settle(blocked);
  std::erase_if(movable, [&](int user) { return !is_ready(execution.positions()[static_cast<size_t>(user)]); });
  if (const auto ready = find_user(execution, is_ready); ready && movable.empty()) movable.push_back(*ready);
  return movable;
}

Steps play_in_turn(Execution& execution, const std::vector<int>& order) {
  Steps steps;
  for (const int user : order) {
    const auto own = [&]() -> const Position& { return execution.positions()[static_cast<size_t>(user)]; };
    while (is_unfinished(own())) {
      if (is_ready(own())) {
        take(execution, user, steps);
      } else if (const auto other = find_user(execution, is_ready)) {
        take(execution, *other, steps);  // as everywhere, a timeout comes only when nobody can move
      } else {
        execution.time_out();
      }
    }
  }
  return steps;
}

Steps replay(Execution& execution, const Steps& steps, std::optional<std::string>& misfit) {
  Steps taken;
  for (size_t i = 0; i < steps.size() && !misfit; ++i) {
    const auto [user, kind] = steps[i];
    const auto own = [&, user = user]() -> const Position& { return execution.positions()[static_cast<size_t>(user)]; };
    while (find_user(execution, is_unfinished) && !find_user(execution, is_ready)) execution.time_out();
    // A schedule need not name sleeps.
    while (is_ready(own()) && own().next.kind == Kind::sleep && kind != Kind::sleep) take(execution, user, taken);
    if (is_ready(own()) && own().next.kind == kind) {
      take(execution, user, taken);
      continue;
    }
    misfit = fmt::format("at step {}: user {} was to {}, but {}", i + 1, user + 1, describe(kind),
                         !is_unfinished(own()) ? "its request has ended"
                                               : (is_ready(own()) ? "its next step is: " : "it is waiting at: ") +
                                                     locktest::describe(own().next));
  }
  Knowledge unused;
  for (const Step& step : play(execution, {}, unused, true)) taken.push_back(step);
  return taken;
}

}  // namespace

Steps play(Execution& execution, const std::vector<int>& choices, Knowledge& knowledge, bool prunes) {
  Steps steps;
  size_t seen = 0;
  std::vector<Position> before;
  const auto news = [&] {
    take_private_steps(execution, steps);
    const auto events = std::span(execution.history()).subspan(std::exchange(seen, execution.history().size()));
    return effect_of(events, std::exchange(before, execution.positions()), execution.positions());
  };
  State state(execution.positions().size(), prunes);
  state.apply(State::timeout, knowledge.learn_start(news()));
  for (size_t made = 0; find_user(execution, is_unfinished); ++made) {
    const std::vector<int> movable = movable_users(execution, state, knowledge);
    int mover = movable.empty() ? State::timeout : movable[0];
    if (made < choices.size() && contains(movable, choices[made])) mover = choices[made];
    if (mover == State::timeout) {
      execution.time_out();
    } else {
      take(execution, mover, steps);
    }
    state.apply(mover, knowledge.learn(state, mover, news()));
  }
  knowledge.learn_result(state);
  return steps;
}

Play in_turn(std::vector<int> order) {
  return [order = std::move(order)](Execution& execution) { return play_in_turn(execution, order); };
}

Play replaying(const Steps& steps, std::optional<std::string>& misfit) {
  return [&](Execution& execution) { return replay(execution, steps, misfit); };
}

bool is_serial(const Events& history) {
  std::vector<int> order;
  for (const Event& event : history) {
    if (event.type != Event::Type::sent || event.operation.is_private) continue;
    if (order.empty() || order.back() != event.worker) {
      if (contains(order, event.worker)) return false;
      order.push_back(event.worker);
    }
  }
  return true;
}

std::string_view describe(Kind kind) {
  constexpr std::array<std::pair<Kind, std::string_view>, 14> kinds{{{Kind::borrow, "borrow a connection"},
                                                                     {Kind::give_back, "return a connection"},
                                                                     {Kind::begin, "begin a transaction"},
                                                                     {Kind::sql, "run a statement"},
                                                                     {Kind::commit, "commit"},
                                                                     {Kind::rollback, "roll back"},
                                                                     {Kind::lock, "take a lock"},
                                                                     {Kind::unlock, "release a lock"},
                                                                     {Kind::join_batch, "join a batch"},
                                                                     {Kind::await_batch, "take its turn in a batch"},
                                                                     {Kind::finish_batch, "answer a batch"},
                                                                     {Kind::sleep, "sleep"},
                                                                     {Kind::fault, "meet the fault"},
                                                                     {Kind::call, "call the application"}}};
  for (const auto& [known, words] : kinds) {
    if (known == kind) return words;
  }
  return {};
}

}  // namespace locktest::search
