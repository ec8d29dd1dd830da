#pragma once

#include "search/row_kinds.hpp"
#include "search/testbed.hpp"
#include "sql/equalities.hpp"

namespace locktest::search {

// The rows of the fresh setup, in the columns that the requests look at.
class Contents {
 public:
  Contents(Testbed& testbed, std::set<std::string> read) : testbed_(testbed), read_(std::move(read)) {}

  const mysql::Reply& of(const Schema::Table& table);

 private:
  Testbed& testbed_;
  std::set<std::string> read_;
  std::map<const Schema::Table*, mysql::Reply> tables_;
};

struct Condition {
  Equality equality;
  std::vector<const Schema::Table*> tables;  // that its statement names

  [[nodiscard]] std::vector<const Schema::Table*> tables_of(const ColumnName& column) const;
};

// Follows one variable, which was `usual` in the requests that were seen, from table to table.
class Trail {
 public:
  Trail(Contents& contents, const Variable& variable, int64_t usual)
      : contents_(contents), variable_(variable), usual_(usual) {}

  void follow(const Condition& condition);

  [[nodiscard]] RowKinds kinds() const;
  // By the columns that a condition compares, or takes a literal from. The usual value is in one if it has a mate.
  [[nodiscard]] std::vector<std::vector<int64_t>> groups(const std::set<std::string>& compared) const;

 private:
  struct Leads {
    size_t key = 0;
    std::vector<std::pair<int64_t, size_t>> rows;  // each with the value that leads to it
  };

  // As the members of the largest family, and then the usual value with one of its own family.
  [[nodiscard]] std::vector<std::vector<int64_t>> sharing_a_cell(const mysql::Reply& rows, const Leads& leads,
                                                                 size_t column) const;
  // As two drugs that must not be combined.
  [[nodiscard]] std::vector<int64_t> named_by_one_row(const mysql::Reply& rows, const Leads& leads,
                                                      size_t column) const;
  [[nodiscard]] std::optional<int64_t> value_in(const Value& cell) const;
  [[nodiscard]] const Leads* leads_to(const Schema::Table& table) const;
  [[nodiscard]] bool is_new(const Schema::Table& table, const std::string& column) const;
  size_t index_in(const Schema::Table& table, const std::string& column);
  void start_at(const Schema::Table& table, const std::string& column);
  void join_to(const Schema::Table& table, const std::string& column, const Schema::Table& source,
               const std::string& source_column);
  void look_up(const Schema::Table& table, const std::string& column, const std::string& literal);

  Contents& contents_;
  const Variable& variable_;
  int64_t usual_;
  std::vector<std::pair<const Schema::Table*, Leads>> leads_;
};

}  // namespace locktest::search
