#pragma once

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

  // From two runs of one order, within `span` of each other. A column whose times differ between them follows the
  // clock, and one whose values differ by more than that is random.
  void learn(const Copies::Changes& first, const Copies::Changes& second, Duration span);

  [[nodiscard]] std::vector<Difference> compare(const Copies::Changes& got, const Copies::Changes& wanted,
                                                Duration span) const;

  // Whether they would match if every time followed a clock, even one that moves by the minute, and if short random
  // values were equal only by chance.
  [[nodiscard]] bool match_loosely(const Copies::Changes& got, const Copies::Changes& wanted, Duration span) const;

  using Column = std::pair<std::string, std::string>;  // with its table

  // Those in which an existing row has got a new random value, with the bytes that each gained. With
  // `in_every_table`, new rows count too.
  [[nodiscard]] std::map<Column, int64_t> renewed_columns(const Copies::Changes& changes,
                                                          bool in_every_table = false) const;

  // One whose total only drifts from run to run, and has gained far less than it should.
  [[nodiscard]] std::optional<Column> short_total(const Copies::Changes& got, const Copies::Changes& wanted) const;

  // Those in which an existing row has got a new id, while no row has got the newest id of that table.
  [[nodiscard]] std::set<Column> lagging_columns(const Copies::Changes& changes) const;

  // "table.column" for each that was learnt.
  [[nodiscard]] const Names& learnt() const { return learnt_; }

 private:
  using Labels = std::map<std::string, std::string, std::less<>>;                // what each new id stands for
  using Times = std::map<Hash, std::map<std::pair<int64_t, std::string>, int>>;  // by place: those that runs left
  using Rows = std::map<Names, int>;

  [[nodiscard]] bool changes_old_rows(size_t table, const Copies::Changes& changes) const;
  [[nodiscard]] std::optional<size_t> table_of_new_id(std::string_view text) const;
  // With each time, UUID and long number: a hash of its table and column, and how often its row has come.
  void each_changeable(const Copies::Changes& changes,
                       const std::function<void(std::string_view, Hash, int)>& visit) const;
  // With how much more often the first has each.
  [[nodiscard]] Times times_in(const Copies::Changes& first, const Copies::Changes& second) const;
  [[nodiscard]] Times clocked(Times times) const;
  [[nodiscard]] static Labels label_times(const Times& times, Duration span);
  void label_uuids(const Copies::Changes& changes, Labels& labels) const;
  void label_shared_tokens(const Copies::Changes& changes, size_t shortest, Labels& labels) const;
  [[nodiscard]] Names masked(size_t table, const Copies::Row& row, const Labels& labels) const;
  void label_new_ids(const Copies::Changes& changes, Labels& labels) const;
  [[nodiscard]] std::map<size_t, Rows> normalised(const Copies::Changes& changes, const Labels& labels) const;
  [[nodiscard]] std::vector<Difference> differences(const Copies::Changes& got, const Copies::Changes& wanted,
                                                    const Labels& times, size_t shortest_token) const;
  [[nodiscard]] Difference describe(size_t table, const Rows& surplus) const;

  const Schema& schema_;
  std::set<Hash> clocked_;                        // the places whose times follow the clock
  std::set<std::pair<size_t, size_t>> hidden_;    // table and column
  std::set<std::pair<size_t, size_t>> random_;    // those of them that were learnt
  std::set<std::pair<size_t, size_t>> unsteady_;  // those of them whose total does more than drift
  TableSet ignored_;
  Names learnt_;
  Pattern changeable_;
};

}  // namespace locktest::search
