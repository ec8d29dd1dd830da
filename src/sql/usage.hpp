#pragma once

#include <map>

#include "sql/schema.hpp"

namespace locktest {

// What a statement merely stores, and what it looks at. Where its form is not plain, it looks at all that it names.
struct Usage {
  std::multimap<std::string, std::string> stored;  // placeholders, each with the column that its value goes into
  std::set<std::string> weighed;                   // the other placeholders
  std::set<std::string> read;                      // words, among which are the columns that it reads
};

Usage usage_of(const Statement& statement, const Schema& schema);

}  // namespace locktest
