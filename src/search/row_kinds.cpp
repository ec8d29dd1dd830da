#include "search/row_kinds.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace locktest::search {
namespace {

constexpr size_t most_state_values = 8;  // a column with more values is a measure or a name
constexpr size_t most_combinations = 12;
constexpr size_t most_values = 12;

// What the cells of one column hold.
class Spread {
 public:
  void add(const Value& cell) {
    if (is_state()) values_.insert(cell.shown());
    // Numbers, dates and times.
    if (cell.data.find_first_of("-0123456789") != 0) return;
    const Rank rank = rank_of(cell);
    lowest_ = std::min(lowest_.value_or(rank), rank);
    highest_ = std::max(highest_.value_or(rank), rank);
  }

  [[nodiscard]] bool is_state() const { return values_.size() <= most_state_values; }

  [[nodiscard]] std::string kind_of(const Value& cell) const {
    const Rank rank = rank_of(cell);
    const bool stands_out = cell.data.empty() || rank.first == 0 || rank == lowest_ || rank == highest_;
    return is_state() || stands_out ? cell.shown() : "usual";
  }

 private:
  using Rank = std::pair<std::optional<double>, std::string>;
  static Rank rank_of(const Value& cell) { return {parse_number(cell.data), cell.data}; }

  std::set<std::string> values_;
  std::optional<Rank> lowest_;
  std::optional<Rank> highest_;
};

}  // namespace

void RowKinds::add(const std::vector<std::pair<int64_t, std::vector<Value>>>& rows) {
  const int table = ++tables_;
  std::vector<Spread> spreads(rows.empty() ? 0 : rows[0].second.size());
  for (const auto& [value, cells] : rows) {
    for (size_t i = 0; i < cells.size(); ++i) spreads[i].add(cells[i]);
  }
  std::map<Hash, std::vector<int64_t>> combinations;  // of states
  for (const auto& [value, cells] : rows) {
    Hash combination = mix(1, table);
    for (size_t i = 0; i < cells.size(); ++i) {
      const Hash trait = mix(0, table, i, spreads[i].kind_of(cells[i]));
      traits_[value].insert(trait);
      if (spreads[i].is_state()) combination = mix(combination, trait);
    }
    combinations[combination].push_back(value);
  }
  if (combinations.size() > most_combinations) return;
  for (const auto& [combination, values] : combinations) {
    for (const int64_t value : values) traits_[value].insert(combination);
  }
}

std::vector<int64_t> RowKinds::choose(const std::set<int64_t>& raced) const {
  std::set<Hash> covered;
  std::map<std::set<Hash>, int64_t> candidates;
  for (const auto& [value, traits] : traits_) {
    candidates.try_emplace(traits, value);
    if (raced.contains(value)) covered.insert(traits.begin(), traits.end());
  }
  const auto news_of = [&](const auto& candidate) {
    return std::count_if(candidate.first.begin(), candidate.first.end(),
                         [&](Hash trait) { return !covered.contains(trait); });
  };
  std::vector<int64_t> chosen;
  while (chosen.size() < most_values) {
    const auto best = std::max_element(candidates.begin(), candidates.end(),
                                       [&](const auto& a, const auto& b) { return news_of(a) < news_of(b); });
    if (best == candidates.end() || news_of(*best) == 0) break;
    covered.insert(best->first.begin(), best->first.end());
    chosen.push_back(best->second);
  }
  return chosen;
}

}  // namespace locktest::search
