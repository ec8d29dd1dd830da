#pragma once

#include "scenario/names.hpp"
#include "scenario/program.hpp"

namespace locktest {

// Builds the step tree of a strategy, with its bodies inlined, and notes in the program what the steps need.
void compile_steps(const Scenario& scenario, const Node& steps, NameResolver& names, Program& program);

// What steps mention, without the bodies that they run.
struct Survey {
  Names bodies;
  std::vector<OutcomeType> outcomes;
};

// Steps that no strategy runs need not be right, so this goes as far as their first error.
Survey survey(const Scenario& scenario, const Node& steps, const Fields& parameters);

}  // namespace locktest
