#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "scenario/draws.hpp"
#include "scenario/paths.hpp"

namespace locktest::search {

// The requests that make a starting state, served one after another. What is not given here, each draws for itself.
struct Earlier {
  int64_t requests = 0;
  // For each, the values that the requests take in turn.
  std::vector<std::vector<int64_t>> variables;
  std::vector<std::vector<int64_t>> branches;

  // The same, ending after so many.
  [[nodiscard]] Earlier first(int64_t count) const;

  bool operator==(const Earlier&) const = default;
  bool operator<(const Earlier& other) const {
    return std::tie(requests, variables, branches) < std::tie(other.requests, other.variables, other.branches);
  }
};

// A request for each user, and the state that they start from.
struct Case {
  std::vector<Draws> draws;
  Earlier earlier;
  std::optional<Fault> fault;
  int struck_user = 0;  // from 0

  bool operator==(const Case&) const = default;
};

// For the user of that number, from the search's own seed. `place` counts among the earlier requests, from 0.
Draws draws_for(const Program& program, const Earlier& earlier, int64_t number, int64_t place = 0);

// Chooses the values at which users meet.
class CaseMaker {
 public:
  // `run_size` is the number of users of the load run, or of a usual one.
  CaseMaker(const Program& program, int users, int64_t run_size, bool random);

  CaseMaker(const CaseMaker&) = delete;
  CaseMaker& operator=(const CaseMaker&) = delete;

  [[nodiscard]] const std::vector<Path>& paths() const { return paths_; }
  // Whether no combination had to be left out.
  [[nodiscard]] bool complete() const { return complete_; }

  // The variables with under a 1% chance of repeating in the run.
  [[nodiscard]] std::vector<size_t> rare_variables() const;
  [[nodiscard]] size_t apart_variables() const { return apart_.size(); }
  // Such a variable is an id: each user has a value of its own.
  void set_apart(size_t variable, bool apart);

  // From the fresh setup, those where the users meet first. The `payload` variables are combined as if they were one.
  std::vector<Case> fresh_cases(const std::set<size_t>& payload);
  // Those that the fresh cases give to all users alike.
  [[nodiscard]] std::set<int64_t> raced_values(size_t variable) const;
  // Each team that uses the variable, with that value: the other variables all equal, and all different.
  [[nodiscard]] std::vector<Case> meeting_at(size_t variable, int64_t value) const;
  [[nodiscard]] std::vector<const Path*> team_of(const Case& of) const;
  // The same request with another value for one variable, for each in turn, and then for all.
  [[nodiscard]] std::vector<Draws> unlike(const Draws& draws) const;
  // Every user on this path, with the usual values.
  [[nodiscard]] Case alike(const Path& path) const;
  // Every user as the first, or the others as the second.
  [[nodiscard]] Case with_values(const Draws& first, const Draws& others) const;
  // So many requests on this path, with the values of `draws`.
  [[nodiscard]] Earlier repeating(const Path& path, const Draws& draws, int64_t requests) const;
  // One request on each of these paths, with the usual values.
  [[nodiscard]] Earlier in_sequence(const std::vector<const Path*>& paths) const;
  [[nodiscard]] bool uses(const Path& path, size_t variable) const;

 private:
  void add_cases(const std::vector<const Path*>& team, const std::set<size_t>& payload,
                 std::multimap<size_t, Case>& by_rank);
  [[nodiscard]] int clashes(int64_t value, const std::vector<int64_t>& before, const std::vector<int64_t>& avoid) const;
  using Values = std::vector<std::vector<int64_t>>;  // by variable, then by user

  [[nodiscard]] bool overlap(size_t first, size_t second) const;
  [[nodiscard]] std::vector<int64_t> distinct(const std::function<int64_t(size_t)>& wanted,
                                              const std::vector<int64_t>& avoid) const;
  [[nodiscard]] Values equal(const std::vector<int64_t>& values) const;
  void make_different(Values& values, size_t variable) const;
  std::vector<Values> combinations(const std::vector<std::vector<size_t>>& groups);
  void add_pairwise(std::vector<Values>& all, const std::vector<size_t>& used, const std::set<size_t>& payload) const;
  void add_crossed(std::vector<Values>& all, size_t first, size_t second) const;
  [[nodiscard]] Case make(const std::vector<const Path*>& paths, const Values& values) const;

  const Program& program_;
  size_t users_;
  int64_t run_size_;
  bool random_;
  std::vector<Path> paths_;
  std::vector<std::vector<const Path*>> teams_;
  std::set<size_t> apart_;
  std::vector<int64_t> usual_;  // a value for each variable, unlike that of any other whose range overlaps
  std::vector<int64_t> other_;
  bool complete_ = true;
};

}  // namespace locktest::search
