#pragma once

#include "base/hash.hpp"
#include "mysql/connection.hpp"
#include "sql/schema.hpp"

namespace locktest {

// The hashes of the rows in a copy of a table. One scan of the table against them is far quicker than a join.
class RowIndex {
 public:
  struct Difference {
    std::vector<std::vector<Value>> added;
    Names missing;  // the numbers of the copy's rows
  };

  // A `copy` with no name has no rows.
  RowIndex(mysql::Connection& connection, const Schema::Table& table, std::string copy);

  [[nodiscard]] const std::string& copy() const { return copy_; }
  // From the copy to what the table holds now.
  [[nodiscard]] Difference difference() const;

 private:
  mysql::Connection& connection_;
  const Schema::Table& table_;
  std::string copy_;
  std::string columns_;
  std::vector<std::pair<Hash, int64_t>> rows_;  // in their order, each with its number
};

}  // namespace locktest
