#include "search/judge.hpp"

#include "check/anomaly.hpp"
#include "check/timeline.hpp"
#include "database/evidence.hpp"
#include "result/diagnosis.hpp"
#include "result/verdict.hpp"

namespace locktest::search {
namespace {

using Status = InvariantResult::Status;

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
    if (earlier.variables[i].size() == 1) {
      values.emplace_back(program.variables[i].name, Value::of(earlier.variables[i][0]));
    }
  }
  return fmt::format("after {}{}", counted(earlier.requests, "earlier request"),
                     values.empty() ? "" : " with " + show_fields(values));
}

}  // namespace

Judge::Judge(Testbed& testbed, bool by_serial_orders) : testbed_(testbed) {
  const Program& program = testbed.program;
  if (by_serial_orders) {
    serial_orders_.emplace(testbed);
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

void Judge::choose_ids(const CaseMaker& maker) {
  const Program& program = testbed_.program;
  const auto& tables = testbed_.schema().tables;
  if (!serial_orders_ ||
      std::all_of(tables.begin(), tables.end(), [](const auto& each) { return each.counter.empty(); })) {
    return;
  }
  bool failed = false;
  const auto outline = [&] {
    Hash hash = 0;
    for (const Path& path : maker.paths()) {
      const Case each = maker.alike(path);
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

Judged Judge::run(const Case& of, const Play& play) {
  Judged judged{testbed_.run(of, play)};
  const Trace& trace = judged.trace;
  if (serial_orders_) {
    judged.inspection.observed = testbed_.database.observe(testbed_.program, trace.tally, trace.tally.total());
    if (of.fault || !is_serial(trace.history)) {
      judged.changes = testbed_.changes();
      SerialOrders::Comparison found = serial_orders_->compare(of, trace, judged.changes);
      judged.inspection.differences = std::move(found.differences);
      judged.doubt = std::move(found.doubt);
      judged.is_loosely_serial = found.loosely_alike.has_value();
    }
  } else {
    judged.inspection = testbed_.database.inspect(testbed_.program, trace.tally, trace.tally.total());
    set_aside_goals(judged.inspection, !of.fault && is_serial(trace.history));
  }
  judged.verdict = verdict_of(trace.tally, judged.inspection);
  return judged;
}

Judged Judge::run_in_turn(const Case& of) { return run(of, in_turn(everyone(of))); }

// A broken invariant is a fact, but a difference from the serial orders may be a rare draw of the requests' own.
std::optional<Judged> Judge::repeat(const Case& of, const Judged& first) {
  int repeats_wanted = first.inspection.differences.empty() ? 1 : 3;
  int misses_allowed = first.inspection.differences.empty() ? 2 : 1;
  testbed_.become_exact();
  for (int turn = 0; misses_allowed >= 0; ++turn) {
    // The older the serial orders are, the more their times may differ.
    if (serial_orders_ && (turn == 0 || first.is_loosely_serial)) serial_orders_->forget();
    std::optional<std::string> misfit;
    Judged again = run(of, replaying(first.trace.steps, misfit));
    if (again.verdict != first.verdict || (again.trace.irregular && again.verdict != Verdict::violated)) {
      --misses_allowed;
    } else if (--repeats_wanted == 0) {
      return again;
    }
  }
  return std::nullopt;
}

bool Judge::is_by_chance(const Case& of, const Judged& first) {
  if (first.is_loosely_serial || first.inspection.differences.empty()) return first.is_loosely_serial;
  serial_orders_->expect_chance();
  const SerialOrders::Comparison found = serial_orders_->compare(of, first.trace, first.changes);
  return found.differences.empty() && !found.doubt;
}

std::optional<Anomaly> Judge::find_anomaly(const Case& of, const Events& history) {
  std::vector<int> order = commit_order(history);
  std::optional<Anomaly> plain;
  for (int turn = 0; turn < 2; ++turn, std::reverse(order.begin(), order.end())) {
    auto anomaly = compare_with_serial(history, testbed_.run(without_fault(of), in_turn(order)).history);
    if (anomaly && anomaly->is_named) return anomaly;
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
  if (serial_orders_ && !serial_orders_->uncompared().empty()) {
    notes.push_back("not compared, since they differ between two runs of one order: " +
                    join(serial_orders_->uncompared()));
  }
  return notes;
}

}  // namespace locktest::search
