#include "scenario/paths.hpp"

namespace locktest {
namespace {

class PathFinder {
 public:
  PathFinder(const Program& program, size_t most, std::vector<Path> first)
      : paths(std::move(first)), program_(program), most_(most) {}

  void add(const Steps& steps) {
    for (const Step& step : steps) std::visit([this](const auto& action) { this->add(action); }, step.action);
  }

  std::vector<Path> paths;

 private:
  void use(const std::vector<Slot>& slots) {
    for (auto& path : paths) {
      path.slots.insert(slots.begin(), slots.end());
      path.slots_outside_sql.insert(slots.begin(), slots.end());
    }
  }

  void use(const Statement& statement) {
    for (auto& path : paths) {
      path.statements.insert(&statement);
      for (const Statement* guard : guards_) path.guards.emplace(&statement, guard);
      for (const auto& placeholder : statement.placeholders) path.slots.insert(program_.slots.at(placeholder.name));
    }
  }

  void add(const EndStep& step) {
    for (auto& path : paths) {
      path.outcomes.insert(step.outcome);
      for (const Statement* guard : guards_) path.guards.emplace(step.outcome, guard);
    }
  }

  void add_guarded(const Statement& guard, const Steps& steps) {
    guards_.push_back(&guard);
    add(steps);
    guards_.pop_back();
  }

  void add_reaction(const Statement& guard, bool finds, const Steps& steps) {
    add_guarded(guard, steps);
    const auto* end = steps.empty() ? nullptr : std::get_if<EndStep>(&steps.back().action);
    if (steps.empty() || (end != nullptr && program_.type_of(end->outcome).kind == OutcomeKind::technical)) return;
    for (auto& path : paths) path.reactions.emplace(&guard, finds);
  }

  void add(const SqlStep& step) {
    use(step.statement);
    add_reaction(step.statement, false, step.if_none);
    add_reaction(step.statement, true, step.if_any);
    for (const auto& [code, steps] : step.on_error) add(steps);
  }

  void add(const DecisionStep& step) {
    use(step.query);
    add_guarded(step.query, step.then);
    add_guarded(step.query, step.otherwise);
  }

  void add(const CallStep& step) {
    for (auto& path : paths) {
      path.sends_http |= !step.method.empty();
      path.reactions.emplace(&step.site, true);
    }
    for (const auto& text : step.words) use(text.slots);
    for (const auto& text : step.headers) use(text.slots);
    if (step.body) use(step.body->slots);
    for (const auto& [code, steps] : step.on_code) add(steps);
    for (const auto& [pattern, steps] : step.on_body) add(steps);
  }

  void add(const SleepStep& /*step*/) {}
  void add(const GrantStep& step) { add(EndStep{step.rest}); }

  void add(const OneOfStep& step) {
    const std::vector<Path> before = std::exchange(paths, {});
    for (size_t branch = 0; branch < step.branches.size() && paths.size() <= most_; ++branch) {
      if (program_.choices[step.choice][branch] <= 0) continue;
      PathFinder finder(program_, most_, before);
      finder.guards_ = guards_;
      for (auto& path : finder.paths) path.branches[step.choice] = static_cast<int64_t>(branch);
      finder.add(step.branches[branch]);
      paths.insert(paths.end(), finder.paths.begin(), finder.paths.end());
    }
  }

  void add(const LockScope& scope) {
    use(scope.name.slots);
    if (scope.works_without) add(scope.on_timeout);
    add(scope.steps);
  }

  void add(const BatchScope& scope) {
    for (const auto& variable : program_.variables) use({variable.slot});
    add(scope.steps);
  }

  template <class Scope>
  void add(const Scope& scope) {
    add(scope.steps);
  }

  const Program& program_;
  size_t most_;
  std::vector<const Statement*> guards_;  // around the step at hand
};

}  // namespace

std::vector<Path> paths_of(const Program& program, size_t most) {
  PathFinder finder(program, most, {Path{.branches = std::vector<int64_t>(program.choices.size())}});
  finder.add(program.steps);
  return std::move(finder.paths);
}

}  // namespace locktest
