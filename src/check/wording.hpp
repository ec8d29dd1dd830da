#pragma once

#include <string>

#include "history/history.hpp"

// How operations and statements are named to people.
namespace locktest {

// "GET_LOCK 'coupon_1'", or the SQL on one line.
std::string describe(const Operation& operation);

// "stock = 1", "no rows", or an error.
std::string describe(const Operation& operation, const Answer& answer);

// The statement in quotes, shortened, and its file and line if it has them.
std::string cite(const Statement& statement);

// On one line of a length that can be read.
std::string shortened(std::string_view sql);

}  // namespace locktest
