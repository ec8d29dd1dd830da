#pragma once

#include "cli/plan.hpp"

namespace locktest::cli {

// Points out each option that can affect none of the trials. On a real application it throws UsageError instead.
Names idle_options(const Arguments& arguments, const Plan& plan);

}  // namespace locktest::cli
