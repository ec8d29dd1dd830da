#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace locktest {

// How a request ended. A scenario's own outcomes are numbered after these.
enum class Outcome : uint16_t {
  success,
  lock_timeout,
  pool_timeout,
  row_lock_timeout,
  deadlock,
  conflict,
  connection_lost,
  sql_error,
  unknown,
  http_error,
  command_error,
};

constexpr std::array<std::string_view, 11> standard_outcomes{
    "success",         "lock_timeout", "pool_timeout", "row_lock_timeout", "deadlock",     "conflict",
    "connection_lost", "sql_error",    "unknown",      "http_error",       "command_error"};

enum class OutcomeKind : uint8_t { success, refusal, technical };

struct OutcomeType {
  std::string name;
  OutcomeKind kind = OutcomeKind::refusal;
  bool is_named = true;  // else it is worth a column only where it occurred
};

template <class Enum>
constexpr size_t index_of(Enum value) {
  return static_cast<size_t>(value);
}

}  // namespace locktest
