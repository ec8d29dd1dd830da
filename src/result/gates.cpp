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

// The requests that a threshold is about. Absent if there were none.
std::optional<EndpointFigures> requests_of(const std::string& part, const Run& run) {
  if (part.empty()) return EndpointFigures{part, run.tally, run.load->latency};
  for (const auto& endpoint : run.load->endpoints) {
    if (endpoint.name == part) return endpoint;
  }
  for (const auto& outcome : run.tally.outcomes) {
    if (outcome.type.name == part) return EndpointFigures{part, {{outcome}}, outcome.latency};
  }
  return std::nullopt;
}

// Absent when the run cannot tell.
std::optional<double> measure(const Threshold& threshold, const Run& run) {
  const auto requests = run.load && run.cut_short.empty() ? requests_of(threshold.part, run) : std::nullopt;
  if (!requests || requests->tally.total() == 0) return std::nullopt;
  const std::string& metric = threshold.metric;
  const Tally& tally = requests->tally;
  if (metric == "wall") return run.load->wall_seconds * 1000;
  if (metric == "mean") return requests->latency.mean;
  if (contains(time_metrics(), metric)) return requests->latency.at(metric);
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
  const auto value = measure(threshold, run);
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

// Takes "name" and its separator off the front of the metric.
std::string take_prefix(std::string& metric, size_t separator, const Names& known, std::string_view what) {
  if (separator == std::string::npos) return "";
  std::string name(trim(metric.substr(0, separator)));
  if (!contains(known, name)) throw UsageError("this command has no {} '{}'{}", what, name, suggestion(name, known));
  metric = std::string(trim(metric.substr(separator + 1)));
  return name;
}

// Its verdict was asked for, or is the point of showing a flawed strategy beside others.
bool is_excused(const Run& run, const Report& report) {
  const bool compares =
      report.command != Command::run && (report.command != Command::explore || report.planned_runs > 1);
  return run.expected || (run.flawed && compares);
}

bool is_unwanted_violation(const Run& run, const Report& report) {
  return run.verdict == Verdict::violated && !is_excused(run, report);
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

Threshold parse_threshold(const std::string& text, const GateNames& names) try {
  const size_t start = std::min(text.find_first_of("<>=!"), text.size());
  const size_t end = std::min(text.find_first_not_of("<>=!", start), text.size());
  Threshold threshold{text, std::string(trim(text.substr(0, start))), text.substr(start, end - start)};
  if (!is_one_of(threshold.comparison, {"<", "<=", ">", ">=", "=", "==", "!="})) {
    throw UsageError("write a metric, a comparison and a limit, in quotes for the shell, such as 'p99<50ms'");
  }
  Names metrics = time_metrics();
  metrics.insert(metrics.end(), {"throughput", "success_throughput", "failure_rate", "failure"});
  metrics.insert(metrics.end(), names.outcomes.begin(), names.outcomes.end());
  std::string& metric = threshold.metric;
  threshold.strategy = take_prefix(metric, metric.find(':'), names.strategies, "strategy");
  Names parts = names.endpoints;
  parts.insert(parts.end(), names.outcomes.begin(), names.outcomes.end());
  const size_t dot = contains(metrics, metric) ? std::string::npos : metric.rfind('.', metric.find(".9") - 1);
  threshold.part = take_prefix(metric, dot, parts, "endpoint or outcome");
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
  for (const auto& threshold : gates.thresholds) {
    if (!threshold.strategy.empty() && threshold.strategy != run.strategy) continue;
    Gate& gate = run.gates.emplace_back(check(threshold, run));
    if (threshold.part.empty()) std::tie(gate.metric, gate.limit) = std::tie(threshold.metric, threshold.limit);
  }
}

bool fails_command(const Run& run, const Report& report) {
  if (run.missed_a_gate() && !report.sizing) return true;  // sizing fails on purpose, to find the edge
  return shows_bad_strategies(report) ? is_unwanted_violation(run, report)
                                      : run.verdict != Verdict::ok && !is_excused(run, report);
}

int exit_code(const Report& report) {
  for (const auto& run : report.runs) {
    if (is_unwanted_violation(run, report)) return exit_violated;
  }
  if (report.sizing) return report.sizing->value ? exit_ok : exit_degraded;
  Verdict worst = Verdict::ok;
  bool any_good = false;
  for (const auto& run : report.runs) {
    if (run.missed_a_gate()) return exit_degraded;
    if (fails_command(run, report)) worst = std::max(worst, run.verdict);
    any_good = any_good || run.expected || run.verdict == Verdict::ok;
  }
  if (worst == Verdict::inconclusive) return exit_inconclusive;
  return worst == Verdict::degraded || !any_good ? exit_degraded : exit_ok;
}

}  // namespace locktest
