#pragma once

#include "search/testbed.hpp"

namespace locktest::search {

// What two equal requests, one after the other, move and read with no lock on it. A limit on such a value can be raced
// only at its edge, whereas a check that locks what it reads leaves no gap there.
class MovingValues {
 public:
  MovingValues(Testbed& testbed, const CaseMaker& maker, const Path& path);

  [[nodiscard]] bool any() const { return !names_.empty(); }
  [[nodiscard]] bool are_weighed_in_sql() const { return !reads_.empty(); }
  // Whether one of them can lead to this goal. Nobody can tell what a real application makes of them.
  [[nodiscard]] bool decide(const Goal& goal) const;
  // In real time, which makes a long walk slow.
  [[nodiscard]] bool request_sleeps() const { return request_sleeps_; }
  [[nodiscard]] int64_t statements_per_request() const { return statements_per_request_; }

 private:
  void note_changes(const Copies::Changes& changes, const Schema& schema);
  void note_reads(const Events& history);
  [[nodiscard]] bool is_weighed_in(const Statement& statement) const;
  [[nodiscard]] bool is_used_in(const Statement& statement) const;

  bool is_real_;
  bool request_sleeps_ = false;
  std::map<std::string, std::set<std::string>> columns_;  // by changed table, those that changed in place
  std::set<const Statement*> reads_;                      // those that weigh a value themselves
  std::set<std::string> names_;                           // under which requests have them
  int64_t statements_per_request_ = 1;
};

}  // namespace locktest::search
