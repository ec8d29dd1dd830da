#include "result/gates.hpp"

#include "base/error.hpp"

namespace locktest {
namespace {

Names time_metrics() {
  Names names = keys_of(percentiles);
  names.insert(names.end(), {"mean", "wall"});
  return names;
}

double parse_limit(const std::string& metric, std::string_view text) {
  if (contains(time_metrics(), metric)) return to_milliseconds(parse_duration(text));
  const bool percent = metric == "failure_rate" && text.ends_with('%');
  if (percent) text.remove_suffix(1);
  if (metric.ends_with("throughput") && text.ends_with("/s")) text.remove_suffix(2);
  const auto number = parse_number(trim(text));
  if (!number || *number < 0) throw UsageError("'{}' is not a number from 0 up", text);
  const double limit = percent ? *number / 100 : *number;
  if (metric == "failure_rate" && !percent && limit >= 1) {
    throw UsageError("write the rate as a percentage, such as {}%, or as a fraction below 1", text);
  }
  return limit;
}

// Absent when the run cannot tell.
std::optional<double> measure(const std::string& metric, const Run& run) {
  if (!run.load || !run.cut_short.empty() || run.tally.total() == 0) return std::nullopt;
  const Tally& tally = run.tally;
  if (metric == "wall") return run.load->wall_seconds * 1000;
  if (metric == "mean") return run.load->latency.mean;
  if (contains(time_metrics(), metric)) return run.load->latency.at(metric);
  if (metric == "throughput") return run.load->per_second(tally.total());
  if (metric == "success_throughput") return run.load->per_second(tally.successes());
  if (metric == "failure_rate") return static_cast<double>(tally.failures()) / static_cast<double>(tally.total());
  if (metric == "success") return tally.successes();
  if (metric == "failure") return tally.failures();
  for (const auto& outcome : tally.outcomes) {
    if (outcome.type.name == metric) return outcome.latency.count;
  }
  return std::nullopt;
}

Gate check(const Threshold& threshold, const Run& run) {
  const auto value = measure(threshold.metric, run);
  if (!value) return {threshold.text, false, "not measured"};
  const std::string& how = threshold.comparison;
  bool passed = how == "!=";
  if (*value == threshold.limit) {
    passed = !passed && contains(how, '=');
  } else {
    passed = passed || contains(how, *value < threshold.limit ? '<' : '>');
  }
  if (threshold.metric == "failure_rate") return {threshold.text, passed, fmt::format("{:.4g}%", *value * 100)};
  if (contains(time_metrics(), threshold.metric)) return {threshold.text, passed, fmt::format("{:.3f}ms", *value)};
  return {threshold.text, passed, fmt::format("{:.{}f}", *value, threshold.metric.ends_with("throughput") ? 1 : 0)};
}

bool shows_bad_strategies(const Report& report) {
  return report.command == Command::compare || report.command == Command::sweep;
}

}  // namespace

Expectation parse_expectation(const std::string& text, const Names& strategies) {
  const size_t equals = text.rfind('=');
  const bool alone = equals == std::string::npos;
  if (alone && strategies.size() != 1) {
    throw UsageError("--expect {0}: with several strategies, say which: STRATEGY={0}", text);
  }
  const std::string strategy = alone ? strategies[0] : text.substr(0, equals);
  const std::string verdict = alone ? text : text.substr(equals + 1);
  if (!contains(strategies, strategy)) {
    throw UsageError("--expect {}: this command does not run '{}'{}", text, strategy, suggestion(strategy, strategies));
  }
  const Names verdicts(verdict_names.begin(), verdict_names.end());
  const auto found = std::find(verdicts.begin(), verdicts.end(), verdict);
  if (found == verdicts.end()) {
    throw UsageError("--expect {}: '{}' is no verdict{}", text, verdict, suggestion(verdict, verdicts));
  }
  return {strategy, static_cast<Verdict>(found - verdicts.begin())};
}

Threshold parse_threshold(const std::string& text, const Names& outcomes) try {
  const size_t start = std::min(text.find_first_of("<>=!"), text.size());
  const size_t end = std::min(text.find_first_not_of("<>=!", start), text.size());
  Threshold threshold{text, std::string(trim(text.substr(0, start))), text.substr(start, end - start)};
  if (!is_one_of(threshold.comparison, {"<", "<=", ">", ">=", "=", "==", "!="})) {
    throw UsageError("write a metric, a comparison and a limit, in quotes for the shell, such as 'p99<50ms'");
  }
  Names metrics = time_metrics();
  metrics.insert(metrics.end(), {"throughput", "success_throughput", "failure_rate", "failure"});
  metrics.insert(metrics.end(), outcomes.begin(), outcomes.end());
  if (!contains(metrics, threshold.metric)) std::replace(threshold.metric.begin(), threshold.metric.end(), '-', '_');
  if (!contains(metrics, threshold.metric)) {
    throw UsageError("there is no metric '{}'{}", threshold.metric, suggestion(threshold.metric, metrics));
  }
  threshold.limit = parse_limit(threshold.metric, trim(std::string_view(text).substr(end)));
  return threshold;
} catch (const UsageError& error) {
  throw UsageError("--threshold '{}': {}", text, error.what());
}

void apply_gates(const Gates& gates, Run& run) {
  Names wanted;
  for (const auto& expectation : gates.expectations) {
    if (expectation.strategy == run.strategy) wanted.push_back(name_of(expectation.verdict));
  }
  run.expected = contains(wanted, name_of(run.verdict));
  if (!wanted.empty()) run.gates.push_back({"expect " + join(wanted, " or "), run.expected, name_of(run.verdict)});
  for (const auto& threshold : gates.thresholds) run.gates.push_back(check(threshold, run));
}

bool fails_command(const Run& run, const Report& report) {
  if (run.missed_a_gate()) return true;
  if (run.expected) return false;
  if (report.command == Command::explore && report.planned_runs > 1 && run.flawed) return false;
  return shows_bad_strategies(report) ? run.verdict == Verdict::violated && !run.flawed : run.verdict != Verdict::ok;
}

int exit_code(const Report& report) {
  Verdict worst = Verdict::ok;
  bool any_good = false;
  for (const auto& run : report.runs) {
    if (run.missed_a_gate()) return exit_degraded;
    if (fails_command(run, report)) worst = std::max(worst, run.verdict);
    any_good = any_good || run.expected || run.verdict == Verdict::ok;
  }
  if (worst == Verdict::violated) return exit_violated;
  if (worst == Verdict::inconclusive) return exit_inconclusive;
  return worst == Verdict::degraded || !any_good ? exit_degraded : exit_ok;
}

}  // namespace locktest
