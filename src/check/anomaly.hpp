#pragma once

#include <optional>

#include "history/history.hpp"
#include "result/result.hpp"

namespace locktest {

// The users in the order in which their work took effect: by their last COMMIT or write.
std::vector<int> commit_order(const Events& events);

// Tells the first answer of a race that differs from the same users' serving one after another, and names the
// anomaly where it is plain. Absent if every statement was answered alike.
std::optional<Anomaly> compare_with_serial(const Events& race, const Events& serial);

}  // namespace locktest
