#pragma once

#include "search/testbed.hpp"

namespace locktest::search {

// Finds the states just before a refusal begins, such as the last coupon, by serving users one after another.
class EdgeFinder {
 public:
  static constexpr int64_t most_repeats = 10'000;  // of one request
  static constexpr int64_t most_drawn = 2000;

  EdgeFinder(Testbed& testbed, const CaseMaker& maker) : testbed_(testbed), maker_(maker) {}

  // The cases that race at the edges of these refusals.
  std::vector<Case> find(const std::set<Outcome>& refusals);

  [[nodiscard]] const std::set<Outcome>& reached() const { return reached_; }
  // The refusals whose limit the requests were still moving towards when the walk ended.
  [[nodiscard]] std::set<Outcome> out_of_reach() const;

 private:
  bool walk(Earlier earlier, const std::set<Outcome>& refusals, int64_t patience);

  Testbed& testbed_;
  const CaseMaker& maker_;
  std::set<Outcome> reached_;
  std::set<Outcome> approached_;
  std::vector<Case> cases_;
};

// The refusals that the path's steps name.
std::set<Outcome> refusals_of(const Path& path, const Program& program);

}  // namespace locktest::search
