#include "cli/runner.hpp"

#include "cli/bisection.hpp"
#include "cli/output.hpp"
#include "load/load.hpp"
#include "result/verdict.hpp"

namespace locktest::cli {

void Runner::run() {
  report_.planned_runs = plan_.trials.size() * static_cast<size_t>(arguments_.runs);
  std::set<std::pair<const Source*, std::string>> admitted;
  for (const auto& trial : plan_.trials) {
    if (admitted.emplace(trial.source, trial.strategy.name).second) servers_.database().admit(*trial.program);
  }
  if (arguments_.bounds) return run_bisection(*arguments_.bounds);
  if (arguments_.command != Command::explore) return run_grid();
  servers_.stop_redo_log();
  for (const auto& trial : plan_.trials) run_exploration(trial);
}

// With --runs the trials take turns, so that a slow minute of the machine does not fall on one of them.
void Runner::run_grid() {
  ProgressBar progress(report_.planned_runs);
  for (int repeat = 1; repeat <= arguments_.runs; ++repeat) {
    for (size_t point = 0; point < plan_.trials.size(); ++point) run_load(plan_.trials[point], point, repeat, progress);
  }
}

void Runner::run_bisection(const Bounds& bounds) {
  constexpr size_t usual_runs = 12;
  report_.planned_runs = usual_runs;
  report_.sizing = Sizing{bounds.name, std::nullopt, "No answer: the sweep did not finish."};
  ProgressBar progress(usual_runs);
  Bisection bisection(bounds, arguments_.runs);
  std::map<int64_t, Trial> trials;
  while (const auto value = bisection.next()) {
    const bool is_new = !trials.contains(*value);
    if (is_new) trials.emplace(*value, with_value(plan_.trials[0], bounds.name, std::to_string(*value), arguments_));
    // The points stand in the order of their values.
    const auto point = static_cast<size_t>(std::distance(trials.begin(), trials.find(*value)));
    for (auto& run : report_.runs) run.point += is_new && run.point >= point ? 1 : 0;
    report_.planned_runs = std::max(report_.planned_runs, report_.runs.size() + 2);
    bisection.add(*value, run_load(trials.at(*value), point, bisection.runs_at(*value) + 1, progress));
  }
  report_.planned_runs = report_.runs.size();
  report_.sizing = bisection.answer();
}

const Run& Runner::run_load(const Trial& trial, size_t point, int repeat, ProgressBar& progress) {
  Run run = blank_run(trial, arguments_.command);
  run.point = point;
  run.repeat = repeat;
  progress.begin_run(run.label());
  if (arguments_.server.keep && arguments_.explore_after_load) searches_.before_load(trial);
  servers_.set_durability(true);
  load::run(
      servers_.database(), servers_.subject(*trial.program, trial.settings), *trial.program, trial.settings,
      [&](const load::Progress& now) { progress.update(now); }, run);
  for (auto& [name, value] : run.settings) {
    if (name == "users" && trial.settings.duration) value = Value::of(run.tally.total());
  }
  try {
    if (arguments_.explore_after_load && run.cut_short.empty()) run.exploration = searches_.after_load(trial, run);
  } catch (const Interrupted&) {
    run.cut_short = "interrupted by a signal";
  }
  add(trial, std::move(run));
  return report_.runs.back();
}

void Runner::run_exploration(const Trial& trial) {
  Run run = blank_run(trial, arguments_.command);
  run.point = report_.runs.size();
  run.exploration = searches_.explore(trial);
  run.cut_short = run.exploration->interrupted;
  run.inspection = run.exploration->inspection;
  if (!run.exploration->samples.empty()) run.evidence = run.exploration->samples[0].evidence;
  if (const Finding* finding = run.finding()) {
    std::tie(run.tally, run.inspection, run.evidence) =
        std::tie(finding->tally, finding->inspection, finding->evidence);
  }
  add(trial, std::move(run));
}

void Runner::add(const Trial& trial, Run run) {
  if (!trial.program->application) {
    const auto& chosen = trial.settings.isolation;
    run.isolation = chosen ? std::string(isolation_names[index_of(*chosen)]) : report_.server.isolation;
  }
  judge(run);
  apply_gates(plan_.gates, run);
  report_.runs.push_back(std::move(run));
  servers_.database().stop.check();

  // Even a killed sweep keeps its finished points. Saving takes at most a twentieth of the time.
  const auto now = RealClock::now();
  if (now < next_save_ || report_.runs.size() == report_.planned_runs) return;
  report_.cut_short = "still running";
  write_exports(arguments_, report_, false);
  report_.cut_short.clear();
  next_save_ = now + std::max<Duration>(std::chrono::seconds(5), (RealClock::now() - now) * 20);
}

}  // namespace locktest::cli
