#include "cli/plan.hpp"

#include "cli/applicability.hpp"
#include "cli/axis.hpp"
#include "cli/setting_options.hpp"
#include "scenario/catalogue.hpp"
#include "scenario/paths.hpp"
#include "search/state.hpp"

namespace locktest::cli {
namespace {

constexpr size_t run_limit = 100'000;
constexpr int connection_limit = 20'000;
constexpr double arrival_limit = 1e8;

Source read_source(const std::string& argument) {
  Source source{argument, load_scenario(argument)};
  const Node* settings = source.scenario.document->find("settings");
  if (settings == nullptr) return source;
  Names names;
  for (const auto& option : setting_options()) {
    if (option.group == "Application") names.push_back(option.name);
  }
  settings->allow_keys(names);
  for (const auto& [name, where, value] : settings->map("'settings'")) {
    try {
      find_setting_option(name)->parse(source.defaults, value->text("a setting"));
    } catch (const UsageError& error) {
      where.fail("{}: {}", name, error.what());
    }
  }
  return source;
}

// A trial before it is compiled.
struct Draft {
  Trial trial;
  std::string strategy;
  Fields parameters;

  void set(const std::string& name, const std::string& text) {
    set_parameter(parameters, name, text);
    set_parameter(trial.full_parameters, name, text);
  }
};

Draft first_draft(const Arguments& arguments, const Source& source) {
  const Scenario& scenario = source.scenario;
  Draft draft{{.source = &source, .full_parameters = scenario.parameters, .settings = source.defaults},
              arguments.strategies.empty() ? default_strategy(scenario).name : arguments.strategies[0],
              scenario.parameters};
  Settings& settings = draft.trial.settings;
  if (arguments.command == Command::explore) {
    draft.parameters = exploring_parameters(scenario, draft.parameters);
    settings.users = 2;
    settings.time_limit = std::chrono::seconds(60);
  }
  for (const auto& [name, texts] : arguments.settings) {
    for (const auto& text : texts) apply(*find_setting_option(name), text, settings);
  }
  for (const auto& assignment : arguments.assignments) {
    const auto [name, value] = split_once(assignment, '=');
    if (!value) throw UsageError("--set {0}: write {0}=VALUE", name);
    draft.set(name, *value);
  }
  return draft;
}

// "set.rate" is the parameter, where an option has its name.
void vary(Draft& draft, const std::string& name, const std::string& text) {
  const SettingOption* option = find_setting_option(name);
  Value value = Value::guess(text);
  if (name == "strategy") {
    draft.strategy = text;
    value = Value::of_text(text);
  } else if (option != nullptr) {
    apply(*option, text, draft.trial.settings);
  } else if (name.starts_with("set.") || find_field(draft.parameters, name) != nullptr) {
    draft.set(name.substr(name.find('.') + 1), text);
  } else {
    Names known = keys_of(draft.parameters);
    known.emplace_back("strategy");
    for (const auto& each : setting_options()) known.push_back(each.name);
    throw UsageError("--vary: '{}' is no option or parameter{}", name, suggestion(name, known));
  }
  draft.trial.varied.emplace_back(name, value);
}

std::vector<Axis> axes_of(const Arguments& arguments, const Scenario& scenario) {
  std::vector<Axis> axes;
  std::transform(arguments.vary.begin(), arguments.vary.end(), std::back_inserter(axes), parse_axis);
  Names strategies = arguments.strategies;
  if (strategies.empty() && arguments.command == Command::compare && arguments.scenarios.size() == 1) {
    for (const auto& strategy : available_strategies(scenario)) strategies.push_back(strategy.name);
  }
  const bool varies_strategy =
      std::any_of(axes.begin(), axes.end(), [](const Axis& axis) { return axis.name == "strategy"; });
  if (varies_strategy && !strategies.empty()) {
    throw UsageError("give the strategies either with --strategy or with --vary");
  }
  if (std::set(strategies.begin(), strategies.end()).size() < strategies.size()) {
    throw UsageError("--strategy: a name is repeated; --runs repeats a strategy");
  }
  if (strategies.size() > 1 || (arguments.command == Command::compare && arguments.scenarios.size() == 1)) {
    axes.insert(axes.begin(), {"strategy", strategies});
  }
  return axes;
}

void check_application(const Arguments& arguments, const Program& program, const Settings& settings) {
  if (!program.application) return;
  if (arguments.server.names_a_server()) {
    throw UsageError("a real application runs only on the throw-away server, since its SQL cannot be guarded");
  }
  if (settings.instances > 1 && !program.application->url.empty()) {
    throw UsageError("--instances needs 'start' in place of 'url', to start the copies");
  }
}

// Only the run itself can tell how many users a duration will take.
void check_user_count(const Program& program, const Settings& settings) {
  if (!settings.duration || settings.rate > 0) return;
  const auto paths = paths_of(program, 1000);
  if (program.traits.sized_by_users ||
      std::any_of(paths.begin(), paths.end(), [](const Path& path) { return path.slots.contains(users_slot); })) {
    throw UsageError(
        "with --duration, :users is known only afterwards, yet the setup or a step names it; add --rate, or use a "
        "parameter");
  }
  if (!program.before.empty() && !settings.users_given) {
    throw UsageError("with --duration, 'before' needs --users or --rate, to know whom to run it for");
  }
}

void finish_settings(Trial& trial, const Arguments& arguments) {
  Settings& settings = trial.settings;
  const Traits& traits = trial.program->traits;
  check_application(arguments, *trial.program, settings);
  if (arguments.command == Command::explore) {
    if (settings.users > search::most_users) {
      throw UsageError("--users: explore takes 1 to {} users, since the orders multiply with each", search::most_users);
    }
    return;
  }
  if (settings.faults.lacks_chance) throw UsageError("--fault: give a probability from 0 to 1, as in kill-holder=0.01");
  check_user_count(*trial.program, settings);
  if (settings.instances > settings.workers) {
    throw UsageError("{} instances need at least as many --workers, not {}", settings.instances, settings.workers);
  }
  if (settings.connections(traits) > connection_limit) {
    throw UsageError("the pools of all instances have {} connections, past the limit of {}",
                     settings.connections(traits), connection_limit);
  }
  if (settings.duration && settings.rate * to_seconds(*settings.duration) > arrival_limit) {
    throw UsageError("--rate times --duration is past the limit of {:.0f} requests", arrival_limit);
  }
  if (arguments.settings.contains("time-limit") || find_field(trial.varied, "time-limit") != nullptr) return;
  // The default limit is on top of the time that the run is asked to take.
  const double arriving =
      settings.rate > 0 ? std::min(static_cast<double>(settings.users) / settings.rate, to_seconds(forever)) : 0;
  settings.time_limit += std::chrono::floor<std::chrono::minutes>(settings.duration.value_or(from_seconds(arriving)));
}

Gates read_gates(const Arguments& arguments, const std::vector<Trial>& trials) {
  std::set<std::string> strategies;
  std::set<std::string> outcomes;
  std::set<std::string> endpoints;
  for (const auto& trial : trials) {
    strategies.insert(trial.strategy.name);
    endpoints.insert(trial.program->endpoints.begin(), trial.program->endpoints.end());
    for (const auto& outcome : trial.program->outcomes) outcomes.insert(outcome.name);
  }
  const GateNames names{Names(outcomes.begin(), outcomes.end()), Names(strategies.begin(), strategies.end()),
                        Names(endpoints.begin(), endpoints.end())};
  Gates gates;
  for (const auto& list : arguments.expectations) {
    for (const auto& text : split(list, ',')) {
      gates.expectations.push_back(parse_expectation(text, names.strategies));
    }
  }
  for (const auto& text : arguments.thresholds) {
    gates.thresholds.push_back(parse_threshold(text, names));
  }
  return gates;
}

void add_trials(const Arguments& arguments, const Source& source, Plan& plan) {
  std::vector<Draft> drafts{first_draft(arguments, source)};
  plan.axes.clear();
  if (arguments.scenarios.size() > 1) {
    plan.axes.emplace_back("scenario");
    drafts[0].trial.varied.emplace_back("scenario", Value::of_text(source.argument));
  }
  for (const auto& [name, values] : axes_of(arguments, source.scenario)) {
    if (contains(plan.axes, name)) throw UsageError("--vary: '{}' is varied twice", name);
    if (plan.trials.size() + drafts.size() * values.size() > grid_limit) {
      throw UsageError("the grid is past the limit of {} points", grid_limit);
    }
    plan.axes.push_back(name);
    for (const auto& draft : std::exchange(drafts, {})) {
      for (const auto& value : values) vary(drafts.emplace_back(draft), name, value);
    }
  }
  std::map<std::string, std::shared_ptr<const Program>> programs;
  for (auto& [trial, strategy, parameters] : drafts) {
    trial.strategy = find_strategy(source.scenario, strategy);
    auto& program = programs[strategy + " " + show_fields(parameters)];
    if (!program) program = std::make_shared<const Program>(compile(source.scenario, trial.strategy, parameters));
    trial.program = program;
    finish_settings(trial, arguments);
    for (const auto& hint : program->hints) {
      if (!contains(plan.hints, hint)) plan.hints.push_back(hint);
    }
    plan.trials.push_back(std::move(trial));
  }
}

}  // namespace

Plan make_plan(const Arguments& arguments) {
  Plan plan;
  for (const auto& name : arguments.scenarios) {
    add_trials(arguments, plan.sources.emplace_back(read_source(name)), plan);
  }
  if (plan.trials.size() * static_cast<size_t>(arguments.runs) > run_limit) {
    throw UsageError("points times --runs is past the limit of {} runs", run_limit);
  }
  plan.gates = read_gates(arguments, plan.trials);
  for (auto& hint : idle_options(arguments, plan)) plan.hints.push_back(std::move(hint));
  return plan;
}

Trial with_value(const Trial& trial, const std::string& name, const std::string& text, const Arguments& arguments) {
  Draft draft{.trial = trial, .parameters = trial.program->parameters};
  draft.trial.varied.clear();
  vary(draft, name, text);
  draft.trial.program =
      std::make_shared<const Program>(compile(trial.source->scenario, trial.strategy, draft.parameters));
  finish_settings(draft.trial, arguments);
  return draft.trial;
}

Fields exploring_parameters(const Scenario& scenario, Fields parameters) {
  for (auto& [name, value] : parameters) {
    if (const Value* smaller = find_field(scenario.explore_parameters, name)) value = *smaller;
  }
  return parameters;
}

Run blank_run(const Trial& trial, Command command) {
  const Program& program = *trial.program;
  Fields settings = show_settings(trial.settings, command == Command::explore);
  for (auto& [name, value] : settings) {
    if (program.application && !can_apply(name, program.traits)) value = {};  // it has pools and locks of its own
  }
  return {.scenario = program.scenario,
          .description = program.description,
          .strategy = program.strategy,
          .flawed = program.flawed,
          .settings = std::move(settings),
          .parameters = program.parameters,
          .varied = trial.varied};
}

}  // namespace locktest::cli
