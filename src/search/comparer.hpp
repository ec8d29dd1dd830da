#pragma once

#include "base/pattern.hpp"
#include "database/copies.hpp"
#include "result/result.hpp"

namespace locktest::search {

// Compares what two executions changed, apart from what differs from one run to the next anyway.
class Comparer {
 public:
  // Throws UsageError for an entry of `ignore` that names nothing.
  Comparer(const Schema& schema, const Names& ignore);

  // From two runs of one order: a column whose values differ between them is random.
  void learn(const Copies::Changes& first, const Copies::Changes& second);

  [[nodiscard]] std::vector<Difference> compare(const Copies::Changes& got, const Copies::Changes& wanted) const;

  // "table.column" for each that was learnt.
  [[nodiscard]] const Names& learnt() const { return learnt_; }

 private:
  using Ids = std::map<std::string, std::string, std::less<>>;  // what each new id stands for
  using Rows = std::map<Names, int>;

  [[nodiscard]] Names masked(size_t table, const Copies::Row& row, const Ids& ids) const;
  [[nodiscard]] std::map<size_t, Rows> normalised(const Copies::Changes& changes, bool follows_ids) const;
  [[nodiscard]] Difference describe(size_t table, const Rows& surplus) const;

  const Schema& schema_;
  std::set<std::pair<size_t, size_t>> hidden_;  // table and column
  TableSet ignored_;
  Names learnt_;
  Pattern changeable_;
};

}  // namespace locktest::search
