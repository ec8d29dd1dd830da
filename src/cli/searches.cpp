#include "cli/searches.hpp"

#include "cli/setting_options.hpp"
#include "cli/terminal.hpp"
#include "load/load.hpp"
#include "result/verdict.hpp"

namespace locktest::cli {
namespace {

using namespace std::chrono_literals;

constexpr int64_t orders_after_load = 100;
constexpr int64_t orders_on_application = 300;

// More requests at once than a usual pool has connections.
int crowd_size(const Settings& settings) { return std::max(settings.workers, 64); }

// What a search's answer depends on.
std::string search_key(const Trial& trial, const Settings& load_settings, const search::Options& options) {
  const Program& program = *trial.program;
  const Settings settings = search::settings_for(load_settings, program, options.users);
  Fields parameters = program.parameters;
  std::erase_if(parameters, [&](const auto& field) {
    return !program.shaping_parameters.contains(field.first) && !program.traits.reads_clock;
  });
  const search::CaseMaker maker(program, options.users, options.run_size, false);
  std::string key =
      fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {}", trial.source->argument, program.strategy,
                  settings.isolation ? isolation_names[index_of(*settings.isolation)] : "", settings.instances,
                  settings.pool_size, settings.lock_pool_size, settings.lock_timeout == Duration::zero(),
                  settings.counts_changed_rows, options.users, options.orders_past_floor.has_value(),
                  maker.rare_variables().size(), maker.apart_variables(), show_fields(parameters));
  for (const Fault fault : options.faults) key += fault_names[index_of(fault)];
  return program.application ? fmt::format("{} {}", key, crowd_size(load_settings)) : key;
}

// A password is left out.
Names server_options(const ServerArguments& server) {
  mysql::ClientOptions options = server.client;
  options.insert({{"defaults-file", server.defaults_file}, {"database", server.database}, {"mysqld", server.mysqld}});
  if (!contains(server.redis, '@')) options["redis"] = server.redis;
  Names words;
  for (const auto& [name, value] : options) {
    if (name != "password" && !value.empty()) words.push_back(fmt::format("--{}={}", name, value));
  }
  return words;
}

bool is_violated(const Exploration& exploration) {
  return exploration.finding && exploration.finding->verdict == Verdict::violated;
}

}  // namespace

Evidence Searches::crowd(const Program& program, const Settings& its_settings) {
  Settings settings;
  settings.workers = crowd_size(its_settings);
  settings.users = 2 * int64_t{settings.workers};
  settings.instances = its_settings.instances;
  settings.time_limit = 3s;
  Run run;
  load::run(
      servers_.database(), servers_.subject(program, settings), program, settings, [](const load::Progress& /*now*/) {},
      run);
  return run.evidence;
}

// A request that is held at a statement keeps its connection, so no forced order passes one on. In a crowd a pool does,
// and a lock is then taken on one connection more often in a row than any one request takes it.
Exploration Searches::run(const Trial& trial, const Program& program, const Settings& settings,
                          search::Options options) {
  Exploration found = run_once(trial, program, settings, options);
  if (found.locks_in_a_row == 0 || found.doubt || is_violated(found) || options.replay || options.users == 1 ||
      crowd(program, settings).locks_in_a_row <= found.locks_in_a_row) {
    return found;
  }
  options.faults.push_back(Fault::share_lock);
  Exploration shared = run_once(trial, program, settings, options);
  shared.notes.emplace_back(
      "a named lock does not exclude, since the pool lends its connection on; orders were forced with that too");
  return shared.finding || !found.finding ? shared : found;
}

Exploration Searches::run_once(const Trial& trial, const Program& program, const Settings& settings,
                               search::Options options) {
  const Scenario& scenario = trial.source->scenario;
  const Program full = compile(scenario, trial.strategy, trial.full_parameters);
  SearchProgress progress;
  options.on_progress = [&](const std::string& text) { progress.update(text); };
  servers_.set_durability(false);
  Exploration found =
      search::run({servers_.database(), program, full.parameters == program.parameters ? nullptr : &full,
                   [&](const Program& wanted) -> Subject& { return servers_.subject(wanted, settings); }},
                  settings, options);
  for (const auto& [name, value] : scenario.explore_parameters) {
    found.parameters.emplace_back(name,
                                  *find_field(found.finding ? found.finding->parameters : program.parameters, name));
  }
  if (found.finding) found.finding->replay_command = replay_command(trial, *found.finding);
  for (auto& other : found.others) other.replay_command = replay_command(trial, other);
  return found;
}

std::shared_ptr<const Exploration> Searches::explore(const Trial& trial) {
  search::Options options{.users = static_cast<int>(trial.settings.users),
                          .prunes = arguments_.prune,
                          .most_preemptions = arguments_.preemptions,
                          .faults = trial.settings.faults.asked_for()};
  if (trial.program->application && !arguments_.preemptions) options.orders_past_floor = orders_on_application;
  if (arguments_.schedule) {
    options.replay = search::parse_schedule(*arguments_.schedule, *trial.program);
    options.users = static_cast<int>(options.replay->of.draws.size());
  }
  return std::make_shared<const Exploration>(run(trial, *trial.program, trial.settings, options));
}

std::shared_ptr<const Exploration> Searches::shared(const Trial& trial, const Settings& settings,
                                                    const search::Options& options) {
  const std::string key = search_key(trial, settings, options);
  if (const auto known = done_.find(key); known != done_.end()) return known->second;
  Exploration found{.users = options.users};
  try {
    const Scenario& scenario = trial.source->scenario;
    found = run(trial, compile(scenario, trial.strategy, exploring_parameters(scenario, trial.program->parameters)),
                settings, options);
  } catch (const std::runtime_error& error) {
    servers_.database().stop.check();
    servers_.database().server.ask("DO 0");  // a server that has gone is more than a search that cannot run
    found.doubt = {fmt::format("the search could not run: {}", error.what()),
                   "mend that, or judge the load alone with --no-explore"};
  }
  servers_.database().stop.check();
  const auto result = std::make_shared<const Exploration>(std::move(found));
  return result->interrupted.empty() ? done_[key] = result : result;
}

void Searches::before_load(const Trial& trial) {
  kept_ = shared(trial, trial.settings, {.run_size = trial.settings.users, .orders_past_floor = orders_after_load});
}

std::shared_ptr<const Exploration> Searches::after_load(const Trial& trial, const Run& run) {
  const Evidence& evidence = run.evidence;
  const bool broken = verdict_of(run.tally, run.inspection) == Verdict::violated;
  search::Options options{.run_size = run.tally.total(), .orders_past_floor = orders_after_load};
  if (run.tally.total() == 0 || (kept_ && (broken || !evidence.lock_failed_to_exclude()))) return kept_;
  if (kept_) {
    Exploration found = *kept_;
    found.doubt = {"a lock failed to exclude, which calls for a search that would replace the kept data",
                   "leave out --keep"};
    return std::make_shared<const Exploration>(std::move(found));
  }
  if (evidence.lock_failed_to_exclude()) {
    if (!broken) options.orders_past_floor.reset();
    if (evidence[Symptom::lock_connection_lost] > 0) options.faults.push_back(Fault::kill_holder);
    if (evidence[Symptom::lease_expired] > 0) options.faults.push_back(Fault::pause_holder);
  }
  if (!broken) return shared(trial, trial.settings, options);

  // The verdict stands, and the search is only for a timeline.
  Settings settings = trial.settings;
  settings.time_limit = std::min<Duration>(settings.time_limit, 20s);
  for (const Fault fault : run.load->faults) {
    if (!contains(options.faults, fault)) options.faults.push_back(fault);
  }
  auto of_two = shared(trial, settings, options);
  if (is_violated(*of_two) || of_two->doubt) return of_two;
  options.users = 3;
  auto of_three = shared(trial, settings, options);
  return is_violated(*of_three) ? of_three : of_two;
}

std::string Searches::replay_command(const Trial& trial, const Finding& finding) const {
  const Scenario& scenario = trial.source->scenario;
  Names words{arguments_.program, "explore", "--scenario=" + trial.source->argument,
              "--strategy=" + trial.strategy.name};
  const Fields usual_settings = show_settings(trial.source->defaults, true);
  for (const auto& [name, value] : show_settings(trial.settings, true)) {
    if (!is_one_of(name, {"users", "seed", "time-limit", "fault"}) && value != *find_field(usual_settings, name)) {
      words.push_back(fmt::format("--{}={}", name, value.shown()));
    }
  }
  const Fields usual_parameters = exploring_parameters(scenario, scenario.parameters);
  for (const auto& [name, value] : finding.parameters) {
    if (value != *find_field(usual_parameters, name)) words.push_back(fmt::format("--set={}={}", name, value.shown()));
  }
  for (auto& word : server_options(arguments_.server)) words.push_back(std::move(word));
  words.push_back("--schedule=" + finding.schedule);
  std::transform(words.begin(), words.end(), words.begin(), shell_word);
  return join(words, " ");
}

}  // namespace locktest::cli
