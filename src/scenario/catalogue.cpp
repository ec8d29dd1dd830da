#include "scenario/catalogue.hpp"

#include "base/files.hpp"
#include "scenario/embedded.hpp"
#include "scenario/steps.hpp"

namespace locktest {
namespace {

constexpr uintmax_t scenario_limit_mb = 4;

std::optional<std::string> built_in_text(const std::string& name) {
  for (const auto& [built_in, text] : embedded_scenarios()) {
    if (built_in == name) return std::string(text);
  }
  return std::nullopt;
}

const Strategy* find_in(const std::vector<Strategy>& strategies, const std::string& name) {
  const auto found =
      std::find_if(strategies.begin(), strategies.end(), [&](const auto& each) { return each.name == name; });
  return found == strategies.end() ? nullptr : &*found;
}

Names names_of(const std::vector<Strategy>& strategies) {
  Names names;
  for (const auto& strategy : strategies) names.push_back(strategy.name);
  return names;
}

const Scenario& catalogue() {
  static const Scenario strategies = parse_scenario(std::string(embedded_strategies()), "built-in strategies");
  return strategies;
}

// A built-in strategy runs exactly one body.
std::string body_of(const Strategy& built_in) { return survey(catalogue(), *built_in.steps, {}).bodies.at(0); }

Names scenarios_that_run(const Strategy& built_in) {
  Names names = built_in_scenarios();
  std::erase_if(names, [&](const auto& name) { return !load_scenario(name).bodies.contains(body_of(built_in)); });
  return names;
}

// The strategy's lines in the catalogue, where a blank line ends each.
std::string text_of(const Strategy& built_in) {
  const Names lines = split(embedded_strategies(), '\n');
  const auto first = lines.begin() + built_in.where.line - 1;
  return join(Names(first, std::find(first, lines.end(), "")), "\n") + "\n";
}

}  // namespace

Names built_in_scenarios() { return keys_of(embedded_scenarios()); }

const std::vector<Strategy>& built_in_strategies() { return catalogue().strategies; }

Scenario load_scenario(const std::string& name_or_path) {
  if (auto text = built_in_text(name_or_path)) return parse_scenario(std::move(*text), name_or_path + ".yaml");
  std::error_code ignored;
  if (name_or_path.find_first_of("./") == std::string::npos && !std::filesystem::exists(name_or_path, ignored)) {
    throw UsageError("'{}' is no file and no built-in scenario{}", name_or_path,
                     suggestion(name_or_path, built_in_scenarios()));
  }
  Scenario scenario = parse_scenario(read_text(name_or_path, scenario_limit_mb), name_or_path);
  for (const auto& strategy : scenario.strategies) compile(scenario, strategy, scenario.parameters);
  if (available_strategies(scenario).empty()) {
    scenario.document->where.fail(
        "nothing here can run: write 'strategies', or a body named 'plain' for the built-in ones");
  }
  return scenario;
}

std::vector<Strategy> available_strategies(const Scenario& scenario) {
  std::vector<Strategy> strategies = scenario.strategies;
  for (const auto& built_in : built_in_strategies()) {
    if (find_in(scenario.strategies, built_in.name) == nullptr && scenario.bodies.contains(body_of(built_in))) {
      strategies.push_back(built_in);
    }
  }
  return strategies;
}

Strategy find_strategy(const Scenario& scenario, const std::string& name) {
  const auto available = available_strategies(scenario);
  if (const Strategy* strategy = find_in(available, name)) return *strategy;
  if (const Strategy* built_in = find_in(built_in_strategies(), name)) {
    throw UsageError("'{}' runs a body named '{}', which the scenario '{}' lacks; built-in scenarios that have it: {}",
                     name, body_of(*built_in), scenario.name, join(scenarios_that_run(*built_in)));
  }
  throw UsageError("there is no strategy '{}'{}", name, suggestion(name, names_of(available)));
}

Strategy default_strategy(const Scenario& scenario) {
  const auto available = available_strategies(scenario);
  const Strategy* usual = scenario.strategies.empty() ? find_in(available, "named-split") : nullptr;
  return usual != nullptr ? *usual : available.at(0);
}

std::string show_built_in(const std::string& name) {
  if (const auto text = built_in_text(name)) return *text;
  if (const Strategy* strategy = find_in(built_in_strategies(), name)) {
    return fmt::format("strategies:\n{}\n{}", text_of(*strategy), show_built_in(scenarios_that_run(*strategy).at(0)));
  }
  Names known = built_in_scenarios();
  for (const auto& strategy : built_in_strategies()) known.push_back(strategy.name);
  throw UsageError("there is no built-in scenario or strategy '{}'{}", name, suggestion(name, known));
}

}  // namespace locktest
