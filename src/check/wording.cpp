#include "check/wording.hpp"

namespace locktest {

using Kind = Operation::Kind;

std::string describe(const Operation& operation) {
  constexpr std::array<std::string_view, 3> taking{"GET_LOCK", "take the Redis lock", "lock the mutex"};
  constexpr std::array<std::string_view, 3> releasing{"RELEASE_LOCK", "release the Redis lock", "unlock the mutex"};
  if (!operation.text.empty() || (operation.kind != Kind::lock && operation.kind != Kind::unlock)) {
    return one_line(operation.text);
  }
  return fmt::format("{} '{}'", (operation.kind == Kind::lock ? taking : releasing)[index_of(operation.lock)],
                     operation.resource);
}

std::string describe(const Operation& operation, const Answer& answer) {
  if (answer.error != 0) return fmt::format("{} (error {})", answer.text, answer.error);
  if (operation.kind != Kind::sql) return answer.text;
  if (answer.has_rows) {
    if (answer.count == 0) return "no rows";
    return shortened(show_fields(answer.row)) +
           (answer.count > 1 ? fmt::format(" (the first of {} rows)", answer.count) : "");
  }
  return operation.statement->effect == Statement::Effect::write ? counted(static_cast<int64_t>(answer.count), "row")
                                                                 : "";
}

std::string shortened(std::string_view sql) {
  constexpr size_t longest = 160;
  std::string line = one_line(sql);
  if (line.size() <= longest) return line;
  // The table and the condition come last.
  return line.substr(0, line.rfind(' ', longest / 2)) + " ..." +
         line.substr(std::min(line.find(' ', line.size() - longest / 2), line.size()));
}

std::string cite(const Statement& statement) {
  return fmt::format("\"{}\"{}", shortened(statement.text),
                     statement.where.line == 0 ? "" : " at " + statement.where.text());
}

}  // namespace locktest
