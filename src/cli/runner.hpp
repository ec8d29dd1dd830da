#pragma once

#include "cli/searches.hpp"
#include "cli/terminal.hpp"

namespace locktest::cli {

// Carries out a plan. Each run goes into the report as soon as it is over, so that a failure later on loses nothing.
class Runner {
 public:
  Runner(const Arguments& arguments, const Plan& plan, Servers& servers, Report& report)
      : arguments_(arguments), plan_(plan), servers_(servers), report_(report), searches_(arguments, servers) {}

  void run();

 private:
  void run_grid();
  void run_bisection(const Bounds& bounds);
  const Run& run_load(const Trial& trial, size_t point, int repeat, ProgressBar& progress);
  void run_exploration(const Trial& trial);
  void add(const Trial& trial, Run run);

  const Arguments& arguments_;
  const Plan& plan_;
  Servers& servers_;
  Report& report_;
  Searches searches_;
  RealClock::time_point next_save_ = RealClock::now() + std::chrono::seconds(5);
};

}  // namespace locktest::cli
