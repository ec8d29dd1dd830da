#include "base/encoding.hpp"

#include <curl/curl.h>

#include <memory>
#include <nlohmann/json.hpp>

namespace locktest {

using nlohmann::json;

std::string url_escaped(std::string_view text) {
  if (text.empty()) return "";
  const std::unique_ptr<char, void (*)(void*)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return escaped.get();
}

std::string json_escaped(std::string_view text) {
  const std::string quoted = json(text).dump(-1, ' ', false, json::error_handler_t::replace);
  return quoted.substr(1, quoted.size() - 2);
}

std::string to_json_text(const Value& value) {
  if (value.is_null()) return "null";
  return value.is_number() || value.type == Value::Type::boolean ? value.data : '"' + json_escaped(value.shown()) + '"';
}

std::optional<Value> json_at(std::string_view text, const std::string& pointer) try {
  const json found = json::parse(text).at(json::json_pointer(pointer));
  if (found.is_null()) return Value{};
  if (found.is_string()) return Value::of_text(found.get<std::string>());
  return found.is_structured() ? Value::of_text(found.dump()) : Value::guess(found.dump());
} catch (const json::exception&) {
  return std::nullopt;
}

}  // namespace locktest
