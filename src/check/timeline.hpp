#pragma once

#include "history/history.hpp"
#include "result/result.hpp"

namespace locktest {

// One execution for people to read. Unless it is ok, the one step that let it happen is marked, and those that play
// no part can be folded away.
std::vector<TimelineStep> timeline_of(const Events& events, Verdict verdict);

}  // namespace locktest
