#pragma once

#include "sql/statement.hpp"

namespace locktest {

// In lower case. The table is known only where the statement gives it, by its name or an alias.
struct ColumnName {
  std::string table;
  std::string name;
};

// A column that a condition holds equal to something.
struct Equality {
  ColumnName column;
  ColumnName other;  // as in a join
  Names literals;    // all of those on the other side, as in IN (1, 2) or CONCAT('u', 7)
};

std::vector<Equality> equalities_in(std::string_view sql);

}  // namespace locktest
