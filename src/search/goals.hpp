#pragma once

#include "base/hash.hpp"
#include "history/history.hpp"
#include "scenario/paths.hpp"

// What a request can come to: an outcome, a statement, or a statement's finding rows or none.
namespace locktest::search {

// By their keys, which stay the same under other parameters.
using Reached = std::set<Hash>;

struct Goal {
  Hash key = 0;
  std::string name;  // empty where it only tells apart two ways to one outcome
  std::optional<Outcome> refusal;
  std::vector<const Statement*> guards;  // whose results decide it
};

// Those that the path's steps spell out, technical failures aside.
std::vector<Goal> goals_of(const Path& path, const Program& program);

// What one request came to.
class Course {
 public:
  void add(const Event& event, const Program& program);

  Reached reached;
  std::vector<Hash> rows;  // that its statements named, by table and condition
  bool committed = false;  // a row that it wrote

 private:
  std::set<uint64_t> writing_;  // connections
};

Course course_of(const Events& history, int user, const Program& program);

}  // namespace locktest::search
