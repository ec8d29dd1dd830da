#pragma once

#include "search/testbed.hpp"

// Requests can meet through the data, whatever their values: as two members of one team, or two roles that a table
// says must not be combined. Both functions look among requests that were served in turn with drawn values.
namespace locktest::search {

struct Walked : Testbed::Served {
  bool is_new = false;  // it came to something that had not been raced
};

struct Pair {
  Draws first;
  Draws second;
  int64_t after = 0;  // so many of the requests that were served
};

// One pair for each way in which two of them that wrote named the same rows.
std::vector<Pair> pairs_on_common_rows(const std::vector<Walked>& served);

// Requests that go otherwise than on the fresh setup, each with the earlier one that brought that about.
std::vector<Pair> pairs_of_cause_and_effect(Testbed& testbed, const std::vector<Walked>& served,
                                            const std::function<bool(const Walked&)>& is_effect);

}  // namespace locktest::search
