#pragma once

#include <string>

#include "search/cases.hpp"
#include "search/player.hpp"

namespace locktest::search {

// All that decides one execution. As text: a user and a letter for each of its steps, then the values of the users,
// and then the starting state, as in "1btq.2btqqqc.1qqc/coupon=1,1/earlier-requests=9/earlier.coupon=1".
struct Schedule {
  Steps steps;
  Case of;
};

std::string to_text(const Schedule& schedule, const Program& program);

// Throws UsageError, also where the values do not fit the program.
Schedule parse_schedule(const std::string& text, const Program& program);

}  // namespace locktest::search
