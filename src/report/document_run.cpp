#include <fmt/format.h>

#include "report/document.hpp"
#include "result/verdict.hpp"

// The part of the document that describes one run.
namespace locktest::report {
namespace {

using Status = InvariantResult::Status;

class FactWriter {
 public:
  // A label stands only on the first of its lines.
  void add(const std::string& label, std::string text, std::optional<Verdict> tone = std::nullopt) {
    if (!text.empty()) {
      facts_.lines.emplace_back(std::exchange(last_, label) == label ? "" : label, Cell{std::move(text), tone});
    }
  }

  Facts take() {
    last_.clear();
    return std::exchange(facts_, {});
  }

 private:
  Facts facts_;
  std::string last_;
};

std::string show_latency(const Latency& latency, std::initializer_list<std::string_view> names) {
  Names parts;
  for (const auto name : names) parts.push_back(fmt::format("{} {}", name, show_milliseconds(latency.at(name))));
  return join(parts);
}

void add_requests(FactWriter& facts, const Tally& tally) {
  const auto in_brackets = [](const std::string& text) { return text.empty() ? "" : " (" + text + ")"; };
  const bool named_successes = tally.successes() != tally.count(Outcome::success);
  facts.add("requests",
            fmt::format("{} {}{}, {}{}", tally.successes(), tally.successes() == 1 ? "success" : "successes",
                        in_brackets(named_successes ? tally.list({OutcomeKind::success}) : ""),
                        counted(tally.failures(), "failure"),
                        in_brackets(tally.list({OutcomeKind::refusal, OutcomeKind::technical}))));
}

void add_invariants(FactWriter& facts, const Inspection& inspection, const std::string& label, bool only_broken) {
  auto invariants = inspection.invariants;
  std::stable_partition(invariants.begin(), invariants.end(),
                        [](const auto& each) { return each.status != Status::held; });
  for (const auto& invariant : invariants) {
    if (only_broken && invariant.status != Status::broken) continue;
    const std::string values = invariant.values.empty() ? "" : " (" + show_fields(invariant.values) + ")";
    if (invariant.status == Status::undecided) {
      facts.add(label, fmt::format("open    {}{} {}", invariant.name, values, invariant.note), Verdict::inconclusive);
    } else if (invariant.status == Status::held) {
      facts.add(label, fmt::format("held    {}{}", invariant.name, values));
    } else {
      facts.add(label, fmt::format("BROKEN  {}{}", invariant.name, values), Verdict::violated);
    }
    for (const auto& row : invariant.rows) facts.add(label, "          " + show_fields(row));
    const int64_t more = invariant.row_count - static_cast<int64_t>(invariant.rows.size());
    if (more > 0) facts.add(label, fmt::format("          and {} more", more));
  }
}

void add_gates(FactWriter& facts, const Run& run, bool passed) {
  for (const auto& gate : run.gates) {
    if (gate.passed != passed) continue;
    facts.add("gates", fmt::format("{}  {} ({})", passed ? "passed" : "MISSED", gate.text, gate.actual),
              passed ? Verdict::ok : Verdict::violated);
  }
}

void add_load(FactWriter& facts, const Run& run, const Load& load) {
  const std::string skipped =
      load.skipped_seconds > 0
          ? fmt::format(" ({} of idle waiting was skipped, not sat through)", show_seconds(load.skipped_seconds))
          : "";
  facts.add("wall time",
            fmt::format("{}{}, {:.{}f} requests a second", show_seconds(load.wall_seconds), skipped,
                        load.per_second(run.tally.total()), load.per_second(run.tally.total()) < 100 ? 1 : 0));
  if (load.latency.count == 0) return;
  facts.add("latency", show_latency(load.latency, {"p50", "p95", "p99", "max"}));
  for (const auto& [type, latency] : run.tally.outcomes) {
    if (latency.count > 0 && latency.count < load.latency.count) {
      facts.add("latency", fmt::format("  {}: {}", type.name, show_latency(latency, {"p50", "p99"})));
    }
  }
  if (const auto& arrivals = load.arrivals) {
    facts.add("arrivals",
              fmt::format("{:g} a second planned, {:.1f} started; queue wait {}", arrivals->planned_rate,
                          arrivals->achieved_rate, show_latency(arrivals->queue_wait, {"p50", "p99", "max"})));
    if (!arrivals->kept) {
      facts.add("arrivals", "the rate was NOT kept: requests queued faster than the workers served them",
                Verdict::degraded);
    }
  }
  Names phases;
  for (size_t i = 0; i < phase_names.size(); ++i) {
    if (static_cast<Phase>(i) == Phase::sleep && load.phases[i] == Duration::zero()) continue;
    std::string name(phase_names[i]);
    std::replace(name.begin(), name.end(), '_', ' ');
    phases.push_back(
        fmt::format("{} {}", name, show_seconds(to_seconds(load.phases[i]) / static_cast<double>(load.latency.count))));
  }
  facts.add("mean time", join(phases));

  Names events;
  for (const auto& [symptom, words] : {std::pair{Symptom::retried, "retried"},
                                       {Symptom::holder_killed, "met kill-holder"},
                                       {Symptom::holder_paused, "met pause-holder"},
                                       {Symptom::commit_reply_lost, "met lose-commit-reply"}}) {
    if (run.evidence[symptom] > 0) {
      events.push_back(fmt::format("{} {}", counted(run.evidence[symptom], "request"), words));
    }
  }
  facts.add("on the way", join(events));
}

void add_differences(FactWriter& facts, const Inspection& inspection) {
  const bool outcomes_differ = std::any_of(inspection.differences.begin(), inspection.differences.end(),
                                           [](const Difference& each) { return each.table.empty(); });
  for (const auto& [table, extra, missing, ignore] : inspection.differences) {
    facts.add("differs", table.empty() ? "the outcomes" : "`" + table + "`", Verdict::violated);
    for (const auto& row : extra) facts.add("differs", "  raced:   " + row);
    for (const auto& row : missing) facts.add("differs", "  in turn: " + row);
    if (outcomes_differ || ignore.empty()) continue;
    facts.add("differs", fmt::format("  if that is harmless, write: ignore: [{}]", ignore));
  }
}

void add_exploration(FactWriter& facts, const Exploration& exploration, bool after_load) {
  std::string result = "nothing found";
  if (exploration.finding) {
    result = exploration.finding->verdict == Verdict::violated ? "one goes wrong" : "one ends in a technical failure";
  }
  if (exploration.schedules > 0 && (after_load || exploration.finding)) {
    facts.add("explored", fmt::format("{}: {}", coverage(exploration), result));
  }
  for (const auto& note : exploration.notes) facts.add("explored", note);
  constexpr size_t most_shown = 5;
  const Names& unreached = exploration.unreached;
  for (size_t i = 0; i < std::min(unreached.size(), most_shown) && !exploration.finding; ++i) {
    const size_t more = i + 1 == most_shown ? unreached.size() - most_shown : 0;
    facts.add("unreached", unreached[i] + (more > 0 ? fmt::format(", and {} more", more) : ""));
  }
}

void add_diagnoses(FactWriter& facts, const std::vector<Diagnosis>& diagnoses, Verdict verdict,
                   const std::string& told) {
  for (const auto& [cause, remedy, symptom] : diagnoses) {
    for (const auto& line : cause == told ? Names() : split(cause, '\n')) {
      facts.add("diagnosis", (line.starts_with('(') ? "  " : "") + line,
                verdict == Verdict::ok ? Verdict::degraded : verdict);
    }
    if (!remedy.empty()) facts.add("diagnosis", (cause == told ? "" : "  ") + ("remedy: " + remedy));
  }
}

// The steps keep their numbers, so a gap shows where some were folded away.
void add_timeline(std::vector<Block>& blocks, const Finding& finding) {
  Steps steps;
  for (const auto& values : finding.user_values) {
    steps.header.push_back(
        fmt::format("user {}{}", steps.header.size() + 1, values.empty() ? "" : " (" + show_fields(values) + ")"));
  }
  for (size_t i = 0; i < finding.timeline.size(); ++i) {
    if (!finding.timeline[i].folded) steps.rows.push_back({std::to_string(i + 1), finding.timeline[i]});
  }
  const auto folded = static_cast<int64_t>(finding.timeline.size() - steps.rows.size());
  blocks.emplace_back(std::move(steps));
  FactWriter facts;
  if (folded > 0) facts.add("folded", counted(folded, "step") + " that play no part; the JSON has them");
  facts.add("started", finding.start);
  add_requests(facts, finding.tally);
  facts.add("replay", finding.replay_command);
  blocks.emplace_back(facts.take());
}

void add_wrong(FactWriter& facts, const Finding& finding, const std::string& label) {
  add_invariants(facts, finding.inspection, label, true);
  add_differences(facts, finding.inspection);
}

}  // namespace

std::string show_seconds(double seconds) {
  if (seconds >= 100) return fmt::format("{:.0f} s", seconds);
  if (seconds >= 0.9995) return fmt::format("{:.{}f} s", seconds, seconds >= 10 ? 1 : 2);
  const double milliseconds = seconds * 1000;
  if (milliseconds >= 100) return fmt::format("{:.0f} ms", milliseconds);
  return fmt::format("{:.{}f} ms", milliseconds, milliseconds >= 1 ? 1 : 2);
}

std::string show_step(const TimelineStep& step) {
  return fmt::format("{}{}{}", step.connection.empty() ? "" : "[" + step.connection + "] ", step.action,
                     step.result.empty() ? "" : " -> " + step.result);
}

// What failed comes first: a missed gate, a broken invariant, the diagnosis, and then the timeline.
std::vector<Block> describe(const Run& run) {
  std::vector<Block> blocks{Headline{run.verdict, fmt::format("{} on {}", run.label(), run.scenario), run.reason}};
  const Finding* finding = run.finding();
  const bool load_broke = run.load && run.inspection.any(Status::broken);
  FactWriter facts;
  const auto flush = [&] {
    if (Facts written = facts.take(); !written.lines.empty()) blocks.emplace_back(std::move(written));
  };
  add_gates(facts, run, false);
  if (load_broke) add_invariants(facts, run.inspection, "invariants", false);
  if (finding != nullptr && !load_broke) add_wrong(facts, *finding, run.load ? "forced" : "invariants");
  add_diagnoses(facts, run.diagnoses, run.verdict, run.reason);
  if (run.load) {
    add_requests(facts, run.tally);
    facts.add("observed", show_fields(run.inspection.observed));
    if (!load_broke) add_invariants(facts, run.inspection, "invariants", false);
    add_load(facts, run, *run.load);
  }
  if (run.exploration) add_exploration(facts, *run.exploration, run.load.has_value());
  if (finding != nullptr && load_broke) add_wrong(facts, *finding, "forced");
  add_gates(facts, run, true);
  flush();
  if (finding != nullptr) add_timeline(blocks, *finding);
  if (finding == nullptr) {
    for (auto& block : hot_spots(run)) blocks.push_back(std::move(block));
  }
  if (!run.exploration) return blocks;
  for (const Finding& other : run.exploration->others) {
    blocks.emplace_back(Paragraph{"Another order goes wrong in other tables:"});
    add_wrong(facts, other, "invariants");
    add_diagnoses(facts, other.diagnoses, other.verdict, "");
    facts.add("replay", other.replay_command);
    flush();
  }
  for (const Finding& sample : run.exploration->samples) add_timeline(blocks, sample);
  return blocks;
}

}  // namespace locktest::report
