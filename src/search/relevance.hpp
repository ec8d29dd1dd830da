#pragma once

#include "scenario/paths.hpp"
#include "sql/footprints.hpp"

// What cannot bear on a race, so that the cases need not be multiplied by it.
namespace locktest::search {

// The variables that are only stored, in columns that no key holds and that no step or check reads.
std::set<size_t> payload_variables(const Program& program, const std::vector<Path>& paths, const Schema& schema);

// Tells whether an earlier request can change a race, or how it is judged.
class StartFilter {
 public:
  StartFilter(const Program& program, const std::vector<Path>& paths, Footprints& footprints);

  [[nodiscard]] bool matters(const Path& earlier, const std::vector<const Path*>& team) const;

 private:
  std::map<const Path*, Footprint> reach_;
  std::vector<TableSet> checked_together_;  // by one invariant
};

}  // namespace locktest::search
