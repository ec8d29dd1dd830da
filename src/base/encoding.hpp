#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/value.hpp"

namespace locktest {

// For one part of a path, a query or a form.
std::string url_escaped(std::string_view text);

// For the inside of a JSON string.
std::string json_escaped(std::string_view text);

// With the value's own type.
std::string to_json_text(const Value& value);

// Absent if the text is no JSON, or has nothing at that pointer.
std::optional<Value> json_at(std::string_view text, const std::string& pointer);

}  // namespace locktest
