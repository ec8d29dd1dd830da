#pragma once

#include <map>
#include <set>

#include "base/hash.hpp"
#include "base/value.hpp"

namespace locktest::search {

// A race may harm only some rows of the setup, such as the members who owe a fine, while every request sends the same
// statements. This finds values of a variable that between them lead to each kind of row.
class RowKinds {
 public:
  // The rows of one table, each with a value that leads to it. They hold only the columns that can tell kinds apart.
  void add(const std::vector<std::pair<int64_t, std::vector<Value>>>& rows);

  // Few values, for the kinds that those already `raced` do not lead to.
  [[nodiscard]] std::vector<int64_t> choose(const std::set<int64_t>& raced) const;

 private:
  std::map<int64_t, std::set<Hash>> traits_;  // by value
  int tables_ = 0;
};

}  // namespace locktest::search
