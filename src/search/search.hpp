#pragma once

#include <functional>
#include <optional>

#include "search/schedule.hpp"
#include "search/testbed.hpp"

namespace locktest::search {

struct Options {
  int users = 2;
  int64_t run_size = 1200;  // the users of a load run, among whom values may repeat
  bool prunes = true;
  std::optional<int> most_preemptions;
  std::optional<int64_t> orders_past_floor;  // with neither, it covers all orders
  std::vector<Fault> faults;
  std::optional<Schedule> replay;
  std::function<void(const std::string&)> on_progress = [](const std::string& /*text*/) {};
};

struct Target {
  Database& database;
  const Program& program;
  // With the parameters that `explore:` replaced, if it replaced any.
  const Program* full_size = nullptr;
  std::function<Subject&(const Program&)> subject_for;
};

// Goes through the cases and their orders, within the settings' time limit. Throws what a run throws.
Exploration run(const Target& target, const Settings& settings, const Options& options);

}  // namespace locktest::search
