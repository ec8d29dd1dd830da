#pragma once

#include <map>
#include <memory>

#include "database/row_index.hpp"
#include "history/history.hpp"
#include "mysql/server.hpp"

namespace locktest {

// Copies of tables, in temporary tables of a connection of its own. It is told what was written, and puts only that
// back: the rows, the AUTO_INCREMENT, and no trigger fired.
class Copies {
 public:
  struct Copy {
    std::string name;  // empty if it has no rows
    int64_t rows = 0;
    int64_t next_id = 0;
    int64_t highest_id = 0;
  };

  using State = std::map<size_t, std::shared_ptr<const Copy>>;  // by the index in the schema
  using Row = std::vector<Value>;

  // How often each row has come (above 0) or gone, by table.
  using Changes = std::map<size_t, std::vector<std::pair<Row, int>>>;

  // Only the `tracked` tables are ever copied.
  Copies(mysql::Server& server, const Schema& schema, TableSet tracked);

  // The tables were made or filled anew, so nothing is known of what they hold.
  void forget();
  void note(const Event& event);
  [[nodiscard]] bool lost() const { return connection_->lost(); }
  void keep(size_t table) { tracked_.erase(table); }

  // Copies what has been written since the last call of either.
  State take();
  void restore(const State& state);

  // Since the last take() or restore().
  Changes changes();

  // Gives each table a range of ids of its own, so that a new id can be recognised anywhere.
  void separate_ids();
  [[nodiscard]] State with_natural_ids(State state) const;
  // Passes over one id in each table, until the next restore().
  void skip_an_id(const TableSet& tables);
  static constexpr int64_t first_separate_id = 700'000'000;
  static constexpr int64_t separate_ids_per_table = 100'000;

  // From here on even large tables are made anew, which leaves no deleted records that could be locked.
  void become_exact();

 private:
  enum class Damage : uint8_t { none, updated, appended, reshaped };

  void guard_triggers();
  [[nodiscard]] int64_t next_id(const Schema::Table& table);
  std::shared_ptr<const Copy> copy(const Schema::Table& table);
  RowIndex::Difference difference_from(const Copy& copy, const Schema::Table& table);
  bool mend(const Schema::Table& table, const Copy& copy, Damage damage);
  bool use_up_id(const Schema::Table& table, int64_t id);
  void rebuild(const Schema::Table& table, const Copy& copy);

  std::unique_ptr<mysql::Connection> connection_;
  const Schema& schema_;
  TableSet tracked_;
  State current_;
  std::map<size_t, int64_t> natural_ids_;  // the next of each table, before it was given a range
  std::map<size_t, Damage> damaged_;
  std::map<const Schema::Table*, RowIndex> indexes_;  // of the copy that each was last held against
  TableSet searched_;                                 // a locking statement looked for rows that were not there
  bool exact_ = false;
  int copies_made_ = 0;
};

}  // namespace locktest
