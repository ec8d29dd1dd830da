#pragma once

#include <functional>
#include <optional>

#include "search/knowledge.hpp"

// Ways to take an execution to its end. Each returns the steps that it took.
namespace locktest::search {

struct Step {
  int user = 0;  // from 0
  Operation::Kind kind{};
};

using Steps = std::vector<Step>;
using Play = std::function<Steps(Execution&)>;

// Makes these choices as far as they fit, and then lets each user run for as long as it can.
Steps play(Execution& execution, const std::vector<int>& choices, Knowledge& knowledge, bool prunes);

// One whole request after another.
Play in_turn(std::vector<int> order);

// Takes exactly these steps first. Where they no longer fit, `misfit` says why.
Play replaying(const Steps& steps, std::optional<std::string>& misfit);

// Whether no user cut into another's request.
bool is_serial(const Events& history);

// Empty for a letter that stands for no step.
std::string_view describe(Operation::Kind kind);

}  // namespace locktest::search
