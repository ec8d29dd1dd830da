#pragma once

#include "search/coverage.hpp"
#include "search/limits.hpp"
#include "search/pairs.hpp"
#include "search/relevance.hpp"
#include "search/survey.hpp"
#include "search/thresholds.hpp"

namespace locktest::search {

// Finds the states just before requests begin to take another course, such as the last coupon, by serving users one
// after another.
class EdgeFinder {
 public:
  // Beside refusals there are thresholds, rare rows, late stages of a workflow, and users who meet through the data.
  enum class Aim : uint8_t { refusals_only, all_goals };

  EdgeFinder(Testbed& testbed, const CaseMaker& maker, const Coverage& coverage, Aim aim, std::vector<Group> groups);

  // Returns the refusals that it never reached.
  std::set<Outcome> seek(std::set<Outcome> refusals);

  // Those that race at the edges.
  [[nodiscard]] const std::vector<Case>& cases() const { return cases_; }
  // The goals whose limit the requests were still moving towards when a walk ended.
  [[nodiscard]] const std::vector<Goal>& too_far() const { return too_far_; }

 private:
  struct Walk {
    Earlier of;
    int64_t patience = 1;  // it stops once so many requests in a row have changed nothing
    bool races_refusals = false;
    std::function<bool(const std::set<Outcome>& met, int64_t served)> is_done;
    bool has_equal_requests = false;  // so its edges are raced with unlike ones too
  };

  struct End {
    bool ran_out = false;
    bool came_to_rest = false;  // the last request changed nothing
    int64_t length = 0;
    std::vector<Walked> served;
  };

  End walk(const Walk& plan);
  void add_edge(const Earlier& earlier, const Draws& first, const Draws& second);
  void add_edges(const std::vector<Edge>& edges);
  void add_each_branch(const Earlier& earlier, const Draws& draws);
  void add_unlike_edges(const Earlier& earlier, const Draws& draws);
  void repeat(const Path& path, const std::set<Outcome>& refusals, int64_t most);
  void draw(const std::set<Outcome>& refusals);
  // One request for each value of each group, up to the last doctor on call. A small range is a group too.
  void walk_through_groups();
  void seek_other_goals();
  int64_t reach_of(const Path& reader, const Path& mover);
  [[nodiscard]] int64_t threshold_bound() const;
  void vary(const Path& path);
  void follow_workflows();
  const MovingValues& moving_on(const Path& path);
  [[nodiscard]] bool has_all(const Path& path, const Reached& reached) const;
  [[nodiscard]] int64_t bound(int64_t usual) const;

  Testbed& testbed_;
  const CaseMaker& maker_;
  Aim aim_;
  std::vector<Group> groups_;
  StartFilter filter_;
  std::map<const Path*, std::vector<Goal>> goals_;
  std::map<const Path*, MovingValues> moving_;
  Reached reached_;
  Reached raced_;
  std::set<Outcome> refusals_met_;
  std::set<const Path*> repeated_;
  std::map<const Path*, int64_t> lengths_;  // how often it can be repeated before it changes nothing
  std::vector<Case> cases_;
  std::vector<Goal> too_far_;
  int new_courses_ = 0;
};

// The refusals that the path's steps name.
std::set<Outcome> refusals_of(const Path& path, const Program& program);

}  // namespace locktest::search
