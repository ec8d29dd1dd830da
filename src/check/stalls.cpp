#include "check/stalls.hpp"

#include <map>

#include "check/wording.hpp"

namespace locktest {

using Kind = Operation::Kind;

void StallChecker::add(const Event& event) {
  const auto worker = static_cast<size_t>(event.worker);
  if (worker >= workers_.size()) workers_.resize(worker + 1);
  Pending& pending = workers_[worker];
  pending.kind.reset();
  if (event.type != Event::Type::sent) return;
  pending.kind = event.operation.kind;
  pending.statement = event.operation.statement;
  pending.since = event.at;
  if (pending.kind == Kind::borrow || pending.kind == Kind::lock) pending.resource = event.operation.resource;
}

Names StallChecker::describe() const {
  std::map<std::string, int> counts;
  for (const auto& [kind, statement, resource, since] : workers_) {
    if (kind == Kind::borrow) ++counts["for a connection of the " + resource];
    if (kind == Kind::lock) ++counts[fmt::format("for the lock '{}'", resource)];
    if (kind == Kind::await_batch) ++counts["for their batch"];
    if (kind == Kind::sleep || kind == Kind::fault) ++counts["asleep"];
    if (kind == Kind::commit) ++counts["for COMMIT"];
    if (kind == Kind::sql || kind == Kind::call) ++counts["for " + cite(*statement)];
  }
  constexpr size_t most_shown = 6;
  Names parts;
  for (const auto& [what, count] : counts) {
    if (parts.size() < most_shown) parts.push_back(fmt::format("{} {}", count, what));
  }
  return parts;
}

std::optional<Duration> StallChecker::oldest_commit() const {
  std::optional<Duration> oldest;
  for (const auto& pending : workers_) {
    if (pending.kind == Kind::commit) oldest = std::min(oldest.value_or(forever), pending.since);
  }
  return oldest;
}

}  // namespace locktest
