#include "search/judge.hpp"

#include <numeric>

#include "check/anomaly.hpp"
#include "check/timeline.hpp"
#include "database/evidence.hpp"
#include "result/diagnosis.hpp"
#include "result/verdict.hpp"

namespace locktest::search {
namespace {

using Status = InvariantResult::Status;

Orders::Play in_turn(std::vector<int> order) {
  return [order = std::move(order)](Execution& execution) { return play_in_turn(execution, order); };
}

std::vector<int> everyone(const Case& of) {
  std::vector<int> users(of.draws.size());
  std::iota(users.begin(), users.end(), 0);
  return users;
}

Case without_fault(Case of) {
  of.fault.reset();
  of.struck_user = 0;
  return of;
}

Fields values_of(const Program& program, const Draws& draws) {
  Fields values;
  for (size_t i = 0; i < draws.variables.size(); ++i) {
    values.emplace_back(program.variables[i].name, Value::of(draws.variables[i]));
  }
  return values;
}

std::string describe_start(const Earlier& earlier, const Program& program) {
  if (earlier.requests == 0) return "";
  Fields values;
  for (size_t i = 0; i < earlier.variables.size(); ++i) {
    if (earlier.variables[i]) values.emplace_back(program.variables[i].name, Value::of(*earlier.variables[i]));
  }
  return fmt::format("after {}{}", counted(earlier.requests, "earlier request"),
                     values.empty() ? "" : " with " + show_fields(values));
}

size_t size_of(const std::vector<Difference>& differences) {
  size_t size = 0;
  for (const auto& each : differences) size += 1 + each.extra.size() + each.missing.size();
  return size;
}

}  // namespace

Judge::Judge(Testbed& testbed, bool by_serial_orders) : testbed_(testbed) {
  const Program& program = testbed.program;
  if (by_serial_orders) {
    comparer_.emplace(testbed.schema(), program.ignore);
    return;
  }
  try {
    const int64_t users = program.traits.sized_by_users ? testbed.settings.users : 0;
    for (const auto& invariant : testbed.database.inspect(program, Tally::of(program.outcomes), users).invariants) {
      if (invariant.status != Status::held) failing_at_first_.push_back(invariant.name);
    }
  } catch (const UsageError&) {
    // 'observe' may need a request to have run.
    for (const auto& invariant : program.invariants) failing_at_first_.push_back(invariant.name);
  }
}

void Judge::choose_ids(const std::vector<Case>& cases) {
  const Program& program = testbed_.program;
  const auto& tables = testbed_.schema().tables;
  if (!comparer_ || std::all_of(tables.begin(), tables.end(), [](const auto& each) { return each.counter.empty(); })) {
    return;
  }
  bool failed = false;
  const auto outline = [&] {
    Hash hash = 0;
    for (const Case& each : cases) {
      const Trace trace = testbed_.run(each, in_turn(everyone(each)));
      failed = failed || trace.tally.failures() > 0;
      for (const Outcome outcome : trace.outcomes) hash = mix(hash, outcome);
      for (const Event& event : trace.history) {
        if (event.type != Event::Type::answered || event.operation.statement == nullptr || program.application) {
          continue;
        }
        hash = mix(hash, event.operation.statement->text, event.answer.count, event.answer.error);
      }
    }
    return hash;
  };
  const Hash with_large_ids = outline();
  if (program.application && !failed) return;
  testbed_.separate_ids(false);
  if (outline() == with_large_ids) testbed_.separate_ids(true);
}

// An invariant that fails before any request and in a serial order is a goal for the whole run.
void Judge::set_aside_goals(Inspection& inspection, bool serial) {
  for (const auto& invariant : inspection.invariants) {
    const bool is_goal = serial && invariant.status != Status::held && contains(failing_at_first_, invariant.name);
    if (is_goal && !contains(goals_, invariant.name)) goals_.push_back(invariant.name);
  }
  std::erase_if(inspection.invariants, [&](const auto& invariant) { return contains(goals_, invariant.name); });
  if (inspection.invariants.empty()) throw NoInvariantLeft();
}

Judged Judge::run(const Case& of, const Orders::Play& play) {
  Judged judged{testbed_.run(of, play)};
  const Trace& trace = judged.trace;
  if (comparer_) {
    judged.inspection.observed = testbed_.database.observe(testbed_.program, trace.tally, trace.tally.total());
    if (of.fault || !is_serial(trace.history)) judged.inspection.differences = differences(of, trace);
  } else {
    judged.inspection = testbed_.database.inspect(testbed_.program, trace.tally, trace.tally.total());
    set_aside_goals(judged.inspection, !of.fault && is_serial(trace.history));
  }
  judged.verdict = verdict_of(trace.tally, judged.inspection);
  return judged;
}

Judged Judge::run_in_turn(const Case& of) { return run(of, in_turn(everyone(of))); }

const Judge::Reference& Judge::reference(const Case& of, const std::vector<int>& order) {
  if (const auto known = references_.find(order); known != references_.end()) return known->second;
  Reference& made = references_[order];
  if (order.empty()) return made;
  std::vector<int> places;  // among those who take part
  for (const int user : order) {
    places.push_back(
        static_cast<int>(std::count_if(order.begin(), order.end(), [&](int other) { return other < user; })));
  }
  const Trace trace = testbed_.run(of, in_turn(places), order);
  for (const int place : places) made.outcomes.push_back(trace.outcomes[static_cast<size_t>(place)]);
  made.changes = testbed_.changes();
  if (references_.size() == 1) {
    // An id of the table's own cannot be recognised, but what is made of it changes with it.
    if (!testbed_.separates_ids()) testbed_.skip_an_id_next();
    testbed_.run(of, in_turn(places), order);
    comparer_->learn(made.changes, testbed_.changes());
  }
  return made;
}

// From the nearest serial order: of all the users, or of those left when refused and failed ones are taken out.
std::vector<Difference> Judge::differences(const Case& of, const Trace& trace) {
  const Copies::Changes changes = testbed_.changes();
  const Case plain = without_fault(of);
  if (references_of_ != plain) references_.clear();
  references_of_ = plain;
  std::optional<std::vector<Difference>> nearest;
  for (unsigned left_out = 0; left_out < 1U << of.draws.size(); ++left_out) {
    std::vector<int> order = everyone(of);
    bool possible = true;
    std::erase_if(order, [&](int user) {
      const bool out = (left_out >> user & 1) != 0;
      possible = possible && !(out && testbed_.program.is_success(trace.outcomes[static_cast<size_t>(user)]));
      return out;
    });
    for (bool more = possible; more; more = std::next_permutation(order.begin(), order.end())) {
      const Reference& serial = reference(plain, order);
      std::vector<Difference> found = comparer_->compare(changes, serial.changes);
      Difference outcomes;
      for (size_t i = 0; i < order.size(); ++i) {
        const Outcome outcome = trace.outcomes[static_cast<size_t>(order[i])];
        if (outcome == serial.outcomes[i] || outcome == Outcome::unknown) continue;
        outcomes.extra.push_back(
            fmt::format("user {} ends with {}", order[i] + 1, testbed_.program.type_of(outcome).name));
        outcomes.missing.push_back(
            fmt::format("user {} ends with {}", order[i] + 1, testbed_.program.type_of(serial.outcomes[i]).name));
      }
      if (!outcomes.extra.empty()) found.push_back(outcomes);
      if (found.empty()) return found;
      if (!nearest || size_of(found) < size_of(*nearest)) nearest = found;
    }
  }
  return nearest.value_or(std::vector<Difference>());
}

std::optional<Diagnosis> Judge::find_anomaly(const Case& of, const Events& history) {
  std::vector<int> order = commit_order(history);
  std::optional<Diagnosis> plain;
  for (int turn = 0; turn < 2; ++turn, std::reverse(order.begin(), order.end())) {
    auto anomaly = compare_with_serial(history, testbed_.run(without_fault(of), in_turn(order)).history);
    if (anomaly && !anomaly->cause.starts_with("user ")) return anomaly;
    if (!plain) plain = std::move(anomaly);
  }
  return plain;
}

Finding Judge::explain(const Case& of, const Judged& judged) {
  const Program& program = testbed_.program;
  const Trace& trace = judged.trace;
  SymptomChecker checker;
  for (const auto& event : trace.history) checker.add(event);
  Finding finding{.verdict = judged.verdict,
                  .serial = !of.fault && is_serial(trace.history),
                  .schedule = to_text({trace.steps, of}, program),
                  .start = describe_start(of.earlier, program),
                  .parameters = program.parameters,
                  .timeline = timeline_of(trace.history, judged.verdict),
                  .tally = trace.tally,
                  .inspection = judged.inspection,
                  .evidence = gather_evidence(checker, testbed_.settings, testbed_.database)};
  for (const auto& draws : of.draws) finding.user_values.push_back(values_of(program, draws));
  if (judged.verdict == Verdict::violated && !finding.serial) finding.anomaly = find_anomaly(of, trace.history);
  finding.diagnoses = diagnose(finding);
  return finding;
}

Names Judge::notes() const {
  Names notes;
  for (const auto& name : goals_) {
    notes.push_back(fmt::format(
        "'{}' was set aside as a goal for the whole run: it fails before any request, and in a serial order", name));
  }
  if (comparer_ && !comparer_->learnt().empty()) {
    notes.push_back("not compared, since they differ between two runs of one order: " + join(comparer_->learnt()));
  }
  return notes;
}

}  // namespace locktest::search
