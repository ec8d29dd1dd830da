#pragma once

#include "search/testbed.hpp"

namespace locktest::search {

// Values of one variable whose rows belong together, as the doctors of one ward.
struct Group {
  size_t variable = 0;
  std::vector<int64_t> values;

  bool operator==(const Group&) const = default;
};

struct Survey {
  std::vector<Case> cases;  // in which users meet on each kind of row
  std::vector<Group> groups;
};

// Learns from one request of each branch which rows of the setup a variable leads to, by a condition or on through
// other rows.
Survey survey(Testbed& testbed, const CaseMaker& maker);

}  // namespace locktest::search
