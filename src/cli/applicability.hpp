#pragma once

#include "cli/plan.hpp"

namespace locktest::cli {

// Points out each option that can affect none of the trials. On a real application it throws UsageError instead.
Names idle_options(const Arguments& arguments, const Plan& plan);

bool can_apply(std::string_view option, const Traits& traits);

}  // namespace locktest::cli
