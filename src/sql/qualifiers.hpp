#pragma once

#include <functional>

#include "sql/statement.hpp"

namespace locktest {

// Visits each name before a dot that is not certainly a table or an alias, with the index of its token.
void for_each_qualifier(const Tokens& tokens, const std::function<void(size_t at, const Qualifier&)>& visit);

}  // namespace locktest
