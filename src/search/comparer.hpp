#pragma once

#include <ctime>

#include "base/hash.hpp"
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
  using Labels = std::map<std::string, std::string, std::less<>>;  // what each new id stands for
  using Rows = std::map<Names, int>;

  // With each time, UUID and long number: a hash of its table and column, and how often its row has come.
  void each_changeable(const Copies::Changes& changes,
                       const std::function<void(std::string_view, Hash, int)>& visit) const;
  [[nodiscard]] Labels label_times(const Copies::Changes& first, const Copies::Changes& second, int64_t slack) const;
  void label_uuids(const Copies::Changes& changes, Labels& labels) const;
  [[nodiscard]] Names masked(size_t table, const Copies::Row& row, const Labels& labels) const;
  [[nodiscard]] std::map<size_t, Rows> normalised(const Copies::Changes& changes, Labels labels,
                                                  bool follows_ids) const;
  [[nodiscard]] Difference describe(size_t table, const Rows& surplus) const;

  const Schema& schema_;
  std::time_t began_ = std::time(nullptr);
  std::set<std::pair<size_t, size_t>> hidden_;  // table and column
  TableSet ignored_;
  Names learnt_;
  Pattern changeable_;
};

}  // namespace locktest::search
