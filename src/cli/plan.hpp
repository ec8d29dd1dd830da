#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "cli/arguments.hpp"
#include "result/gates.hpp"
#include "subject/settings.hpp"

namespace locktest::cli {

// A scenario of the command.
struct Source {
  std::string argument;  // as it was given
  Scenario scenario;
  Settings defaults;  // with its own `settings`
};

// One strategy under one setting.
struct Trial {
  const Source* source = nullptr;
  Strategy strategy;
  std::shared_ptr<const Program> program;
  Fields full_parameters;  // without the values under `explore:`
  Settings settings;
  Fields varied;
};

// All that a command will run, checked before any server starts.
struct Plan {
  std::deque<Source> sources;
  Names axes;
  std::vector<Trial> trials;
  Gates gates;
  Names hints;  // what is allowed, but probably not meant
};

// Throws UsageError.
Plan make_plan(const Arguments& arguments);

// The trial with this as its only varied value. Throws UsageError.
Trial with_value(const Trial& trial, const std::string& name, const std::string& text, const Arguments& arguments);

// The parameters with the scenario's 'explore' values put in.
Fields exploring_parameters(const Scenario& scenario, Fields parameters);

// A run that knows what it is of, and has no results yet.
Run blank_run(const Trial& trial, Command command);

}  // namespace locktest::cli
