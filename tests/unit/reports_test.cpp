#include "cli/bisection.hpp"
#include "report/formats.hpp"
#include "result/gates.hpp"
#include "support/expected.hpp"

namespace locktest::test {
namespace {

Run paced_run(int64_t rate, double p99) {
  const Latency latency{100, 1, {1, 2, 3, p99, p99, p99}};
  const Tally tally{{{{"success", OutcomeKind::success}, latency}}};
  Run run{.scenario = "booking",
          .strategy = "<b>,|locked",
          .varied = {{"rate", Value::of(rate)}},
          .verdict = Verdict::ok,
          .reason = "every invariant held",
          .tally = tally};
  run.load = Load{.wall_seconds = 100 / static_cast<double>(rate),
                  .latency = latency,
                  .arrivals = Arrivals{static_cast<double>(rate), static_cast<double>(rate)},
                  .endpoints = {{"read", tally, latency}},
                  .statements = {{"UPDATE seat SET taken = 1", "booking.yaml:9", 100, 0.2, 0.41}},
                  .ceiling = Ceiling{"the row of `seat`", true, "UPDATE seat", 4.1, 1, 243.9}};
  apply_gates({.thresholds = {parse_threshold("p99<200ms", {})}}, run);
  return run;
}

TEST_CASE("each format leads with a missed gate, and recommends only what meets it") {
  Report sweep{.command = Command::sweep,
               .server = {"mysql", "8.4", "throw-away", "repeatable-read"},
               .axes = {"rate"},
               .runs = {paced_run(100, 4), paced_run(200, 30), paced_run(400, 1380)},
               .planned_runs = 3};
  for (size_t i = 0; i < sweep.runs.size(); ++i) sweep.runs[i].point = i;
  const std::string text = report::to_text(sweep, {});
  check_has(split(text, '\n')[0], "MISSED");
  check_has(text, "stayed right: <b>,|locked rate=200");
  check_expected("sweep.text", text);
  for (const auto& format : report::formats) check_expected("sweep." + std::string(format.name), format.render(sweep));
  for (const auto& line : split(report::to_text(sweep, {.width = 80, .is_terminal = true}), '\n')) {
    CHECK(line.size() <= 80);
  }
}

TEST_CASE("a bisection finds each edge in few runs, from either end") {
  for (int64_t edge = 0; edge <= 65; ++edge) {
    for (const bool highest : {true, false}) {
      cli::Bisection bisection({"workers", highest ? 1 : 64, highest ? 64 : 1}, 1);
      int runs = 0;
      for (; const auto value = bisection.next(); ++runs) {
        bisection.add(*value, paced_run(1, (highest ? *value <= edge : *value >= edge) ? 1 : 999));
      }
      CHECK(runs <= 12);
      CHECK(bisection.answer().value.value_or(highest ? 0 : 65) ==
            (highest ? std::min<int64_t>(edge, 64) : std::max<int64_t>(edge, 1)));
    }
  }
}

TEST_CASE("a value that passed by luck is no answer") {
  cli::Bisection bisection({"workers", 1, 64}, 1);
  while (const auto value = bisection.next()) {
    bisection.add(*value, paced_run(1, *value < 20 || (*value == 20 && bisection.runs_at(20) == 0) ? 1 : 999));
  }
  CHECK(bisection.answer().value.value_or(0) == 19);
  check_has(bisection.answer().explanation, "not sharp");
}

}  // namespace
}  // namespace locktest::test
