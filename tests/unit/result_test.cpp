#include "result/gates.hpp"
#include "result/summary.hpp"
#include "result/verdict.hpp"
#include "support/check.hpp"

namespace locktest::test {
namespace {

using namespace std::chrono_literals;
using Status = InvariantResult::Status;

// 100 successes and 20 refusals in a second, with one invariant that held.
Run clean_run() {
  Run run{.strategy = "mine", .inspection = {.invariants = {{.name = "it adds up", .status = Status::held}}}};
  for (const auto name : standard_outcomes) run.tally.outcomes.push_back({{std::string(name), OutcomeKind::technical}});
  run.tally.outcomes[0] = {{"success", OutcomeKind::success}, {.count = 100}};
  run.tally.outcomes.push_back({{"sold_out", OutcomeKind::refusal}, {.count = 20}});
  run.load = Load{.wall_seconds = 1, .most_concurrent = 8, .latency = {120, 5, {1, 2, 3, 40, 50, 60}}};
  return run;
}

Run judged(const std::function<void(Run&)>& change) {
  Run run = clean_run();
  change(run);
  judge(run);
  return run;
}

void fail_with(Run& run, Outcome outcome) { run.tally.outcomes[index_of(outcome)].latency.count = 7; }
void break_invariant(Run& run) { run.inspection.invariants[0].status = Status::broken; }

void find(Run& run, Verdict verdict) {
  run.exploration = std::make_shared<Exploration>(Exploration{.finding = Finding{.verdict = verdict}});
}

TEST_CASE("the verdict follows from what was recorded") {
  CHECK(judged([](Run&) {}).verdict == Verdict::ok);
  CHECK(judged(break_invariant).verdict == Verdict::violated);
  CHECK(judged([](Run& run) { fail_with(run, Outcome::deadlock); }).verdict == Verdict::degraded);
  CHECK(judged([](Run& run) {
          fail_with(run, Outcome::unknown);
          break_invariant(run);
        }).verdict == Verdict::violated);
  CHECK(judged([](Run& run) { find(run, Verdict::violated); }).verdict == Verdict::violated);
  CHECK(judged([](Run& run) { find(run, Verdict::degraded); }).verdict == Verdict::degraded);
}

TEST_CASE("a run that shows nothing is never ok") {
  CHECK(judged([](Run& run) { run.inspection.invariants.clear(); }).verdict == Verdict::inconclusive);
  CHECK(judged([](Run& run) { run.inspection.invariants[0].status = Status::undecided; }).verdict ==
        Verdict::inconclusive);
  CHECK(judged([](Run& run) { run.tally.outcomes[0].latency.count = 0; }).verdict == Verdict::inconclusive);
  CHECK(judged([](Run& run) { run.load = Load{.most_concurrent = 1}; }).verdict == Verdict::inconclusive);
  CHECK(judged([](Run& run) { run.cut_short = "a signal"; }).verdict == Verdict::inconclusive);
  CHECK(judged([](Run& run) { run.load->faults = {Fault::kill_holder}; }).verdict == Verdict::inconclusive);
  const Run unsearched = judged([](Run& run) {
    run.exploration = std::make_shared<Exploration>(Exploration{.doubt = Diagnosis{"time ran out", "raise the limit"}});
  });
  CHECK(unsearched.verdict == Verdict::inconclusive);
  CHECK(unsearched.diagnoses.at(0).remedy == "raise the limit");
}

TEST_CASE("a pool is blamed only if it is too small for its workers") {
  const auto cause_with = [](int pool_size) {
    return judged([&](Run& run) {
             fail_with(run, Outcome::lock_timeout);
             run.evidence = {.connections_per_request = 2, .workers_per_instance = 32, .pool_size = pool_size};
           })
        .diagnoses.at(0)
        .cause;
  };
  CHECK(cause_with(32) == "each request holds 2 connections of one pool: 32 workers need 33, or a separate lock pool");
  CHECK(cause_with(33) == "7 requests gave up waiting for the lock");
}

TEST_CASE("percentiles are never low, and high by less than half a percent") {
  Histogram histogram;
  for (int i = 1; i <= 100'000; ++i) histogram.add(i * 10us);
  const Latency latency = histogram.summary();
  for (const auto& [name, fraction] : percentiles) {
    CHECK(latency.at(name) >= fraction * 1000 - 1e-9);
    CHECK(latency.at(name) < fraction * 1005);
  }
}

TEST_CASE("activity keeps its counts in a bounded number of slices") {
  Activity activity;
  activity.set_connections(0s, 7);
  for (int i = 0; i < 5000; ++i) activity.complete(i * 1s, true);
  int64_t successes = 0;
  for (const auto& slice : activity.slices()) successes += slice.successes;
  CHECK(successes == 5000);
  CHECK(activity.slices().size() <= 64);
  CHECK(activity.slices().back().connections == 7);
}

bool passes(const std::string& threshold, Run run = clean_run()) {
  apply_gates(
      {.thresholds = {parse_threshold(threshold, {{"success", "deadlock", "sold_out"}, {"mine", "other"}, {"read"}})}},
      run);
  return !run.missed_a_gate();
}

TEST_CASE("thresholds compare what they name") {
  for (const char* met : {"p99<50ms", "p99 <= 40ms", "max<1s", "throughput>=120", "success_throughput>99/s",
                          "failure_rate<17%", "failure-rate<0.2", "deadlock=0", "sold_out==20", "success!=0"}) {
    CAPTURE(met);
    CHECK(passes(met));
  }
  for (const char* missed :
       {"p99<40ms", "throughput>120", "failure_rate<16%", "deadlock>0", "sold_out=19", "success!=100", "wall<1s"}) {
    CAPTURE(missed);
    CHECK_FALSE(passes(missed));
  }
}

TEST_CASE("a threshold can name a strategy, an endpoint or an outcome") {
  Run run = clean_run();
  run.load->endpoints = {{"read", run.tally, {120, 1, {1, 1, 1, 2, 3, 3}}}};
  CHECK(passes("other:p99<1ms", run));
  CHECK_FALSE(passes("mine:p99<3ms", run));
  CHECK(passes("mine:read.p99<3ms", run));
  CHECK_FALSE(passes("read.p99.9<3ms", run));
  CHECK(passes("sold_out.throughput=20", run));
  CHECK_FALSE(passes("deadlock.p99<1s", run));
  check_has(refusal([&] { passes("raed.p99<1s"); }), "read");
  check_has(refusal([&] { passes("mien:p99<1s"); }), "mine");
}

TEST_CASE("a misspelt or unmeasurable threshold never passes") {
  for (const char* wrong :
       {"p98<1s", "p99<50", "p99", "dedlock=0", "failure_rate<5", "success=<1", "throughput>fast", "success>"}) {
    check_has(refusal([&] { passes(wrong); }), "--threshold");
  }
  CHECK_FALSE(passes("deadlock=0", Run{.load = Load{}}));
  CHECK_FALSE(passes("deadlock=0", judged([](Run& run) { run.cut_short = "a signal"; })));
}

TEST_CASE("exit codes") {
  const auto code = [](Command command, const std::vector<Run>& runs) {
    return exit_code({.command = command, .runs = runs});
  };
  const Run ok{.verdict = Verdict::ok};
  const Run violated{.verdict = Verdict::violated};
  const Run flawed{.flawed = true, .verdict = Verdict::violated};
  const Run degraded{.verdict = Verdict::degraded};
  CHECK(code(Command::run, {ok}) == 0);
  CHECK(code(Command::run, {ok, flawed, degraded}) == 1);
  CHECK(code(Command::run, {degraded}) == 4);
  CHECK(code(Command::run, {Run{}}) == 5);
  CHECK(code(Command::compare, {ok, flawed, degraded}) == 0);
  CHECK(code(Command::compare, {ok, violated}) == 1);
  CHECK(code(Command::sweep, {flawed, degraded}) == 4);
  CHECK(code(Command::compare, {Run{.verdict = Verdict::violated, .expected = true}}) == 0);
  CHECK(code(Command::run, {Run{.verdict = Verdict::violated, .gates = {Gate{}}}}) == 1);
  CHECK(code(Command::compare, {ok, Run{.verdict = Verdict::ok, .gates = {Gate{}}}}) == 4);
}

TEST_CASE("the winner stayed right in every run, and a small lead is called noise") {
  Report report;
  const auto add = [&](size_t point, const char* name, double seconds, Verdict verdict = Verdict::ok) {
    Run& run = report.runs.emplace_back(clean_run());
    std::tie(run.point, run.strategy, run.verdict, run.load) =
        std::tuple(point, name, verdict, Load{.wall_seconds = seconds});
  };
  add(0, "lucky", 0.1);
  add(0, "lucky", 0.1, Verdict::violated);
  add(1, "steady", 1);
  add(2, "slow", 2);
  CHECK(points_of(report)[0].verdict() == "violated in 1 of 2");
  check_has(conclusion(points_of(report)), "steady, at 100 successes a second. That is 2.00 times");
  add(3, "close", 1.05);
  check_has(conclusion(points_of(report)), "within the noise");
}

TEST_CASE("under one arrival rate the lowest p99 wins") {
  Report report{.runs = {clean_run(), clean_run()}};
  report.runs[1].point = 1;
  report.runs[1].strategy = "prompt";
  report.runs[1].load = Load{.wall_seconds = 1.01, .latency = {120, 5, {1, 2, 3, 10, 50, 60}}};
  for (auto& run : report.runs) {
    run.verdict = Verdict::ok;
    run.load->arrivals = Arrivals{.planned_rate = 100};
  }
  check_has(conclusion(points_of(report)), "prompt, at a p99 of 10.0 ms. That is 4.00 times as fast as mine");
}

}  // namespace
}  // namespace locktest::test
