#include "cli/applicability.hpp"

namespace locktest::cli {
namespace {

struct Rule {
  std::string_view option;
  bool (*applies)(const Traits&);
  std::string_view unless;
};

bool borrows(const Traits& traits) { return traits.connections[0] + traits.connections[1] > 0; }

constexpr std::array<Rule, 8> rules{{
    {"lock-timeout", [](const Traits& traits) { return traits.uses_default_lock_timeout; },
     "no named, Redis or mutex lock goes by it; --row-lock-timeout is the wait for a row"},
    {"lease", [](const Traits& traits) { return traits.uses_redis; },
     "no Redis lock is taken; --lock-timeout is the wait for a named lock or a mutex"},
    {"pool-size", [](const Traits& traits) { return traits.connections[index_of(PoolKind::main)] > 0; },
     "nothing borrows from the main pool; --lock-pool-size sizes the other"},
    {"lock-pool-size", [](const Traits& traits) { return traits.connections[index_of(PoolKind::lock)] > 0; },
     "nothing borrows from the lock pool; --pool-size sizes the main one"},
    {"pool-timeout", borrows, "nothing borrows from a pool"},
    {"row-lock-timeout", borrows, "no SQL is sent"},
    {"isolation", borrows, "no SQL is sent"},
    {"row-count", borrows, "no SQL is sent"},
}};

}  // namespace

bool can_apply(std::string_view option, const Traits& traits) {
  return std::all_of(rules.begin(), rules.end(),
                     [&](const Rule& rule) { return rule.option != option || rule.applies(traits); });
}

Names idle_options(const Arguments& arguments, const Plan& plan) {
  Names hints;
  for (const Rule& rule : rules) {
    const std::string name(rule.option);
    if (!arguments.settings.contains(name) && !contains(plan.axes, name)) continue;
    if (std::any_of(plan.trials.begin(), plan.trials.end(),
                    [&](const Trial& trial) { return rule.applies(trial.program->traits); })) {
      continue;
    }
    if (plan.trials[0].program->application) {
      throw UsageError(
          "--{} cannot reach a real application; pass it a parameter under 'env', and give that with --set or --vary",
          name);
    }
    hints.push_back(fmt::format("--{} has no effect here: {}", name, rule.unless));
  }
  return hints;
}

}  // namespace locktest::cli
