#pragma once

#include <map>
#include <memory>

#include "cli/plan.hpp"
#include "cli/servers.hpp"
#include "search/search.hpp"

namespace locktest::cli {

// The searches of one command. Runs that would search alike share one.
class Searches {
 public:
  Searches(const Arguments& arguments, Servers& servers) : arguments_(arguments), servers_(servers) {}

  // For the explore command.
  std::shared_ptr<const Exploration> explore(const Trial& trial);

  // What a load run's verdict needs: the floor at least, and more by what the run has shown.
  std::shared_ptr<const Exploration> after_load(const Trial& trial, const Run& run);

  // With --keep, the search comes first, so that the load's data is what is kept.
  void before_load(const Trial& trial);

 private:
  Exploration run(const Trial& trial, const Program& program, const Settings& settings, search::Options options);
  Exploration run_once(const Trial& trial, const Program& program, const Settings& settings, search::Options options);
  [[nodiscard]] Evidence crowd(const Program& program, const Settings& settings);
  std::shared_ptr<const Exploration> shared(const Trial& trial, const Settings& settings,
                                            const search::Options& options);
  [[nodiscard]] std::string replay_command(const Trial& trial, const Finding& finding) const;

  const Arguments& arguments_;
  Servers& servers_;
  std::map<std::string, std::shared_ptr<const Exploration>> done_;
  std::shared_ptr<const Exploration> kept_;
};

}  // namespace locktest::cli
