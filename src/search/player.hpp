#pragma once

#include <optional>

#include "search/knowledge.hpp"

// Ways to take an execution to its end. Each returns the steps that it took.
namespace locktest::search {

struct Step {
  int user = 0;  // from 0
  Operation::Kind kind{};
};

using Steps = std::vector<Step>;

// Makes these choices as far as they fit, and then lets each user run for as long as it can.
Steps play(Execution& execution, const std::vector<int>& choices, Knowledge& knowledge, bool prunes);

// One whole request after another.
Steps play_in_turn(Execution& execution, const std::vector<int>& order);

// Takes exactly these steps first. Where they no longer fit, `misfit` says why.
Steps replay(Execution& execution, const Steps& steps, std::optional<std::string>& misfit);

// Whether no user cut into another's request.
bool is_serial(const Events& history);

// Empty for a letter that stands for no step.
std::string_view describe(Operation::Kind kind);

}  // namespace locktest::search
