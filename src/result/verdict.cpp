#include "result/verdict.hpp"

#include <fmt/format.h>

#include "result/diagnosis.hpp"

namespace locktest {
namespace {

using Status = InvariantResult::Status;

struct Judgement {
  Verdict verdict = Verdict::ok;
  std::string reason;
  std::string way_out;
};

Judgement doubt(const Diagnosis& why) { return {Verdict::inconclusive, why.cause, why.remedy}; }

std::string broken_invariants(const Inspection& inspection) {
  const auto& all = inspection.invariants;
  const auto broken =
      std::count_if(all.begin(), all.end(), [](const auto& each) { return each.status == Status::broken; });
  if (!inspection.differences.empty()) return "a result that no serial order gives";
  return fmt::format("{} of {} broken", broken, counted(static_cast<int64_t>(all.size()), "invariant"));
}

Judgement judge_finding(const Finding& finding) {
  const std::string what = finding.verdict == Verdict::violated ? broken_invariants(finding.inspection)
                                                                : finding.tally.list({OutcomeKind::technical});
  return {finding.verdict,
          what + (finding.serial ? " without any race, one user after another" : " in a forced order")};
}

std::optional<Judgement> doubt_about(const Inspection& inspection) {
  for (const auto& invariant : inspection.invariants) {
    if (invariant.status == Status::undecided) return doubt({fmt::format("'{}' {}", invariant.name, invariant.note)});
  }
  return std::nullopt;
}

std::string one_step_note(const Exploration& exploration) {
  return fmt::format("no order was forced inside {}, which runs as one step", join(exploration.long_routines, " or "));
}

// A fault that never fired has tested nothing.
std::optional<Judgement> doubt_about_faults(const Run& run) {
  for (const Fault fault : run.load->faults) {
    if (run.evidence.counts[index_of(Symptom::holder_killed) + index_of(fault)] > 0) continue;
    return doubt({fmt::format("--fault {} never struck", fault_names[index_of(fault)]),
                  "it strikes requests that write: raise its probability or --users"});
  }
  return std::nullopt;
}

Judgement judge_load(const Run& run) {
  if (!run.cut_short.empty()) return doubt({"partial run: " + run.cut_short});
  const Verdict own = verdict_of(run.tally, run.inspection);
  if (own == Verdict::violated) return {own, broken_invariants(run.inspection)};
  const Finding* finding = run.finding();
  const std::string luck = run.inspection.invariants.empty() ? "" : "the load run was lucky: ";
  if (finding != nullptr && finding->verdict == Verdict::violated) {
    return {Verdict::violated, luck + judge_finding(*finding).reason};
  }
  if (const auto undecided = doubt_about(run.inspection)) return *undecided;
  if (own == Verdict::degraded) {
    return {own, fmt::format("no invariant broke, but {} ended in a technical failure",
                             counted(run.tally.count(OutcomeKind::technical), "request"))};
  }
  if (finding != nullptr) return {finding->verdict, "the load run was lucky: " + judge_finding(*finding).reason};
  const Exploration* search = run.exploration.get();
  if (search == nullptr && run.inspection.invariants.empty()) {
    return doubt({"the scenario has no invariant", "write one, or leave out --no-explore"});
  }
  if (run.tally.successes() == 0) return doubt({"no request succeeded, so nothing was put to the test"});
  if (run.load->most_concurrent < 2) {
    return doubt({"no request overlapped another, so nothing raced", "send more users on more workers"});
  }
  if (const auto unfired = doubt_about_faults(run)) return *unfired;
  const std::string held =
      run.inspection.invariants.empty() ? "every forced order matched a serial one" : "the invariants held";
  if (search == nullptr) return {Verdict::ok, held + " under load, with no technical failure; no order was forced"};
  if (search->doubt) return doubt({"the load run passed, but " + search->doubt->cause, search->doubt->remedy});
  return {Verdict::ok,
          held + ", with no technical failure" + (search->long_routines.empty() ? "" : "; " + one_step_note(*search))};
}

Judgement judge_exploration(const Run& run, const Exploration& exploration) {
  if (exploration.finding) return judge_finding(*exploration.finding);
  const std::string covered = "nothing found in " + coverage(exploration);
  if (exploration.doubt) {
    return doubt({fmt::format("{}, but {}", covered, exploration.doubt->cause), exploration.doubt->remedy});
  }
  if (const auto undecided = doubt_about(run.inspection)) return *undecided;
  if (exploration.users == 1) return {Verdict::ok, "one request at a time ran as it should; nothing raced"};
  if (!exploration.long_routines.empty() && !exploration.replayed) {
    return doubt({fmt::format("{}, but {}", covered, one_step_note(exploration)),
                  "write its statements as steps, or race it under load"});
  }
  return {Verdict::ok, covered};
}

// A symptom is told once, with its latest count.
void add_diagnoses(std::vector<Diagnosis>& all, const std::vector<Diagnosis>& more) {
  for (const Diagnosis& added : more) {
    const auto told = std::find_if(
        all.begin(), all.end(), [&](const Diagnosis& each) { return each.symptom && each.symptom == added.symptom; });
    (told == all.end() ? all.emplace_back() : *told) = added;
  }
}

// A finding's own diagnoses come first where it decided the verdict, and else add what the load could not see.
std::vector<Diagnosis> diagnose_load(const Run& run) {
  const Verdict own = verdict_of(run.tally, run.inspection);
  const Finding* finding = run.finding();
  std::vector<Diagnosis> all;
  if (finding != nullptr && finding->verdict > own) all = finding->diagnoses;
  Evidence evidence = run.evidence;
  if (finding != nullptr) defer_to_anomaly(evidence, *finding);
  add_diagnoses(all, diagnose_symptoms(evidence, own == Verdict::violated));
  if (own == Verdict::violated && finding != nullptr && finding->anomaly) all.push_back(finding->anomaly->diagnosis);
  if (all.empty() && finding != nullptr && finding->verdict == Verdict::violated) all = finding->diagnoses;
  if (own == Verdict::violated && all.empty()) {
    all.push_back({fmt::format("no misuse of a lock was seen, and {}; the data was written by {}",
                               run.exploration ? "no forced order broke it" : "no order was forced",
                               run.evidence.writes.empty() ? "the setup alone" : join(run.evidence.writes))});
  }
  add_diagnoses(all, diagnose_failures(run.evidence, run.tally));
  return all;
}

}  // namespace

Verdict verdict_of(const Tally& tally, const Inspection& inspection) {
  if (inspection.any(Status::broken) || !inspection.differences.empty()) return Verdict::violated;
  return tally.count(OutcomeKind::technical) > 0 ? Verdict::degraded : Verdict::ok;
}

void judge(Run& run) {
  const Judgement judgement = run.load ? judge_load(run) : judge_exploration(run, *run.exploration);
  run.verdict = judgement.verdict;
  run.reason = judgement.reason;
  run.diagnoses.clear();
  if (run.verdict == Verdict::inconclusive) run.diagnoses.push_back({run.reason, judgement.way_out});
  if (run.load) {
    add_diagnoses(run.diagnoses, diagnose_load(run));
  } else {
    add_diagnoses(run.diagnoses,
                  run.finding() != nullptr ? run.finding()->diagnoses : diagnose_symptoms(run.evidence, false));
  }
}

std::string coverage(const Exploration& exploration) {
  const std::string values = exploration.parameters.empty() ? "" : " with " + show_fields(exploration.parameters);
  const std::string users = counted(exploration.users, "user");
  if (exploration.replayed) return fmt::format("the replay of one order of {}{}", users, values);
  const std::string cases = fmt::format("in {}{}", counted(exploration.cases, "case"), values);
  if (exploration.exhausted) return fmt::format("all orders of {} {} ({} run)", users, cases, exploration.schedules);
  if (exploration.depth < 1) return fmt::format("{} of {} {}", counted(exploration.schedules, "order"), users, cases);
  return fmt::format("all orders of {} with up to {} {} ({} run)", users, counted(exploration.depth, "preemption"),
                     cases, exploration.schedules);
}

}  // namespace locktest
