#include "result/result.hpp"

#include <fmt/format.h>

namespace locktest {

Tally Tally::of(const std::vector<OutcomeType>& types) {
  Tally tally;
  for (const auto& type : types) tally.outcomes.push_back({type});
  return tally;
}

std::string Tally::list(std::initializer_list<OutcomeKind> kinds) const {
  auto listed = outcomes;
  std::erase_if(listed, [&](const auto& each) { return each.latency.count == 0 || !contains(kinds, each.type.kind); });
  std::sort(listed.begin(), listed.end(), [](const auto& a, const auto& b) {
    return std::tie(b.latency.count, a.type.name) < std::tie(a.latency.count, b.type.name);
  });
  Names parts;
  for (const auto& outcome : listed) parts.push_back(fmt::format("{} {}", outcome.latency.count, outcome.type.name));
  return join(parts);
}

int64_t Tally::count(OutcomeKind kind) const {
  int64_t sum = 0;
  for (const auto& outcome : outcomes) sum += outcome.type.kind == kind ? outcome.latency.count : 0;
  return sum;
}

int64_t Tally::count(Outcome outcome) const {
  return index_of(outcome) < outcomes.size() ? outcomes[index_of(outcome)].latency.count : 0;
}

bool Inspection::any(InvariantResult::Status status) const {
  return std::any_of(invariants.begin(), invariants.end(), [&](const auto& each) { return each.status == status; });
}

bool Run::missed_a_gate() const {
  return std::any_of(gates.begin(), gates.end(), [](const Gate& gate) { return !gate.passed; });
}

std::string Run::shortfall() const {
  Names parts;
  if (verdict != Verdict::ok) parts.push_back(fmt::format("{}: {}", name_of(verdict), reason));
  for (const auto& gate : gates) {
    if (!gate.passed) parts.push_back(fmt::format("missed {} ({})", gate.text, gate.actual));
  }
  if (load && load->arrivals && !load->arrivals->kept) parts.emplace_back("the rate was not kept");
  return join(parts, "; ");
}

std::string Run::label() const {
  std::string text = strategy;
  for (const auto& [name, value] : varied) {
    if (name != "strategy") text += fmt::format(" {}={}", name, value.shown());
  }
  return text;
}

}  // namespace locktest
