#include "base/locking.hpp"

#include "base/error.hpp"
#include "base/outcome.hpp"
#include "base/text.hpp"

namespace locktest {

Isolation parse_isolation(std::string_view text) {
  std::string name = lower(text);
  std::replace_if(
      name.begin(), name.end(), [](char letter) { return letter == ' ' || letter == '_'; }, '-');
  const auto* const found = std::find(isolation_names.begin(), isolation_names.end(), name);
  if (found != isolation_names.end()) return static_cast<Isolation>(found - isolation_names.begin());
  throw UsageError("'{}' is no isolation level{}", text,
                   suggestion(name, Names(isolation_names.begin(), isolation_names.end())));
}

std::string isolation_sql(Isolation isolation) {
  std::string words(isolation_names[index_of(isolation)]);
  for (char& letter : words) letter = letter == '-' ? ' ' : static_cast<char>(std::toupper(letter));
  return words;
}

Fault parse_fault(std::string_view name) {
  const Names offered(fault_names.begin(), fault_names.begin() + index_of(Fault::share_lock));
  const auto found = std::find(offered.begin(), offered.end(), name);
  if (found != offered.end()) return static_cast<Fault>(found - offered.begin());
  throw UsageError("there is no fault '{}'{}", name, suggestion(name, offered));
}

}  // namespace locktest
