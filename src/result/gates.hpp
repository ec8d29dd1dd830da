#pragma once

#include <string>
#include <vector>

#include "result/result.hpp"

namespace locktest {

enum ExitCode : int {
  exit_ok = 0,
  exit_violated = 1,
  exit_usage = 2,
  exit_environment = 3,
  exit_degraded = 4,
  exit_inconclusive = 5,
  exit_signal_base = 128,
};

// "named-naive=violated", or the verdict alone.
struct Expectation {
  std::string strategy;
  Verdict verdict = Verdict::ok;
};

// metric, then one of < <= > >= = == !=, then a limit: "p99<50ms", "failure_rate<=1%", "deadlock=0".
// Before the metric may stand "strategy:", and "endpoint." or "outcome.".
struct Threshold {
  std::string text;
  std::string metric;
  std::string comparison;
  double limit = 0;
  std::string strategy;
  std::string part;
};

// What a threshold may name.
struct GateNames {
  Names outcomes;
  Names strategies;
  Names endpoints;
};

struct Gates {
  std::vector<Expectation> expectations;
  std::vector<Threshold> thresholds;
};

// Both throw UsageError, so that a misspelt gate never passes.
Expectation parse_expectation(const std::string& text, const Names& strategies);
Threshold parse_threshold(const std::string& text, const GateNames& names);

void apply_gates(const Gates& gates, Run& run);

// Whether this run alone is reason for the command to fail.
bool fails_command(const Run& run, const Report& report);
int exit_code(const Report& report);

}  // namespace locktest
