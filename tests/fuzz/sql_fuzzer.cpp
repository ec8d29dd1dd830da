// Feeds any bytes to the SQL scanner and the dump splitter. docs/architecture.md has the command.
#include <cstdlib>

#include "sql/guard.hpp"
#include "sql/script.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace locktest;
  const std::string text(data, data + size);
  try {
    const Statement statement = parse_statement(text, {}, SqlRole::step);
    for (const auto& placeholder : statement.placeholders) {
      if (statement.text.at(placeholder.offset) != ':' ||
          placeholder.offset + placeholder.length > statement.text.size()) {
        std::abort();
      }
    }
    std::string rendered;
    const Value value = Value::of_text(text);
    statement.render(rendered, [&](size_t) -> const Value& { return value; });
  } catch (const UsageError&) {
    // Refusing is as good an answer as any.
  }
  try {
    parse_sql_file(text, "fuzz.sql");
  } catch (const UsageError&) {
    return 0;
  }
  return 0;
}
