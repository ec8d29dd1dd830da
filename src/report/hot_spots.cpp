#include <fmt/format.h>

#include "report/document.hpp"

namespace locktest::report {
namespace {

// Then a cheap request waits for a connection behind the hot ones.
std::string crowding(const Load& load) {
  double on_rows = 0;
  for (const auto& statement : load.statements) on_rows += statement.takes_row_locks ? statement.seconds : 0;
  double connected = 0;
  for (const Phase phase : {Phase::lock_wait, Phase::sql, Phase::commit, Phase::sleep}) {
    connected += to_seconds(load.phases[index_of(phase)]);
  }
  const bool queued = to_seconds(load.phases[index_of(Phase::pool_wait)]) > connected / 4;
  if (!load.ceiling || !load.ceiling->is_row || !queued || on_rows < connected / 2) return "";
  return fmt::format(
      "the pool is full of requests that wait for row locks ({:.0f}% of its use), so others wait for a connection; "
      "a larger pool only adds waiters",
      100 * std::min(on_rows / connected, 1.0));
}

}  // namespace

std::string show_ceiling(const Ceiling& ceiling) {
  return fmt::format(
      "{} is held {} for {}, so at most {:.0f} a second", ceiling.what, show_milliseconds(ceiling.held_ms),
      ceiling.share > 0.995 ? "each request" : fmt::format("{:.0f}% of the requests", 100 * ceiling.share),
      ceiling.per_second);
}

Table endpoint_table(const std::vector<const Run*>& runs) {
  Table table{{"endpoint", "successes", "failures", "p50", "p99"}, {false, true, false, true, true}};
  for (const Run* run : runs) {
    if (!run->load) continue;
    for (const auto& [name, tally, latency] : run->load->endpoints) {
      table.rows.push_back({{runs.size() > 1 ? fmt::format("{}: {}", run->label(), name) : name},
                            {std::to_string(tally.successes())},
                            {tally.list({OutcomeKind::refusal, OutcomeKind::technical})},
                            {show_milliseconds(latency.at("p50"))},
                            {show_milliseconds(latency.at("p99"))}});
    }
  }
  return table;
}

std::vector<Block> hot_spots(const Run& run) {
  std::vector<Block> blocks;
  if (!run.load) return blocks;
  const Load& load = *run.load;
  if (Table table = endpoint_table({&run}); !table.rows.empty()) blocks.emplace_back(std::move(table));
  Facts facts;
  constexpr size_t most_shown = 3;
  for (size_t i = 0; i < std::min(load.statements.size(), most_shown); ++i) {
    const StatementFigures& each = load.statements[i];
    const std::string held =
        each.held_seconds > 0 ? fmt::format(", {} held after", show_seconds(each.held_seconds)) : "";
    facts.lines.emplace_back(
        i == 0 ? "hottest" : "",
        Cell{fmt::format("{} in {}{}: {}{}", show_seconds(each.seconds), counted(each.count, "call"), held, each.text,
                         each.where.empty() ? "" : " (" + each.where + ")")});
  }
  if (load.ceiling) facts.lines.emplace_back("ceiling", Cell{show_ceiling(*load.ceiling)});
  if (std::string text = crowding(load); !text.empty()) facts.lines.emplace_back("pool", Cell{std::move(text)});
  if (!facts.lines.empty()) blocks.emplace_back(std::move(facts));
  return blocks;
}

}  // namespace locktest::report
