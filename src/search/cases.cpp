#include "search/cases.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <numeric>

namespace locktest::search {
namespace {

constexpr uint64_t search_seed = 1;
constexpr int64_t usual_run_size = 1200;
constexpr size_t most_paths = 64;
constexpr size_t most_shared_variables = 12;
constexpr size_t most_cases = 20'000;

int64_t wrapped(const Variable& variable, int64_t value) {
  return variable.low + ((value - variable.low) % variable.span() + variable.span()) % variable.span();
}

std::array<int64_t, 3> landmarks_of(const Variable& variable) {
  return {variable.low, variable.low + (variable.span() - 1) / 2, variable.high};
}

// Each choice of paths in which no user has an earlier one than the user before.
void add_teams(const std::vector<Path>& paths, size_t users, std::vector<const Path*> team,
               std::vector<std::vector<const Path*>>& teams) {
  if (team.size() == users) return teams.push_back(team);
  for (const Path* path = team.empty() ? paths.data() : team.back();
       path != paths.data() + paths.size() && teams.size() <= most_cases; ++path) {
    team.push_back(path);
    add_teams(paths, users, team, teams);
    team.pop_back();
  }
}

}  // namespace

Earlier Earlier::first(int64_t count) const {
  if (count == 0) return {};
  Earlier shorter{count, variables, branches};
  for (auto& values : shorter.branches) values.resize(std::min(values.size(), static_cast<size_t>(count)));
  return shorter;
}

Draws draws_for(const Program& program, const Earlier& earlier, int64_t number, int64_t place) {
  Draws draws{.rand_seed = number};
  draw(program, search_seed, number, draws);
  for (const auto& [given, drawn] :
       {std::tie(earlier.variables, draws.variables), std::tie(earlier.branches, draws.branches)}) {
    for (size_t i = 0; i < given.size(); ++i) {
      if (!given[i].empty()) drawn[i] = given[i][static_cast<size_t>(place) % given[i].size()];
    }
  }
  return draws;
}

CaseMaker::CaseMaker(const Program& program, int users, int64_t run_size, bool random)
    : program_(program),
      users_(static_cast<size_t>(users)),
      run_size_(run_size),
      random_(random),
      paths_(paths_of(program, most_paths)),
      complete_(paths_.size() <= most_paths) {
  add_teams(paths_, users_, {}, teams_);
  for (size_t i = 0; i < program.variables.size(); ++i) {
    const Variable& variable = program.variables[i];
    const bool never_repeats = variable.each == 1 && variable.span() >= std::max(run_size, usual_run_size);
    if (variable.shape == Variable::Shape::cycle && never_repeats) apart_.insert(i);
  }
  const Draws first = draws_for(program, {}, 1);
  const Draws second = draws_for(program, {}, 2);
  usual_ = distinct([&](size_t i) { return first.variables[i]; }, {});
  other_ = distinct([&](size_t i) { return second.variables[i]; }, usual_);
}

bool CaseMaker::uses(const Path& path, size_t variable) const {
  return path.slots.contains(program_.variables[variable].slot);
}

bool CaseMaker::overlap(size_t first, size_t second) const {
  const auto& variables = program_.variables;
  return variables[first].low <= variables[second].high && variables[second].low <= variables[first].high;
}

// Only variables over one range are likely to stand for the same kind of thing.
int CaseMaker::clashes(int64_t value, const std::vector<int64_t>& before, const std::vector<int64_t>& avoid) const {
  const size_t i = before.size();
  const auto& variables = program_.variables;
  int count = !avoid.empty() && avoid[i] == value ? 1000 : 0;
  for (size_t j = 0; j < variables.size(); ++j) {
    if (variables[j].low != variables[i].low || variables[j].high != variables[i].high) continue;
    count += (j < i && before[j] == value ? 2 : 0) + (!avoid.empty() && avoid[j] == value ? 1 : 0);
  }
  return count;
}

// The wanted values, each moved on past those of the variables before it and past `avoid`, as far as its range allows.
std::vector<int64_t> CaseMaker::distinct(const std::function<int64_t(size_t)>& wanted,
                                         const std::vector<int64_t>& avoid) const {
  std::vector<int64_t> values;
  for (size_t i = 0; i < program_.variables.size(); ++i) {
    const Variable& variable = program_.variables[i];
    const int64_t direction = wanted(i) == variable.high ? -1 : 1;
    int64_t best = wanted(i);
    for (int64_t step = 1; step <= 2 * std::ssize(program_.variables); ++step) {
      const int64_t value = wrapped(variable, wanted(i) + direction * step);
      if (clashes(value, values, avoid) < clashes(best, values, avoid)) best = value;
    }
    values.push_back(best);
  }
  return values;
}

std::vector<size_t> CaseMaker::rare_variables() const {
  std::vector<size_t> rare;
  const double pairs = static_cast<double>(run_size_) * static_cast<double>(run_size_ - 1) / 2;
  for (size_t i = 0; i < program_.variables.size(); ++i) {
    const Variable& variable = program_.variables[i];
    const double chance = -std::expm1(-pairs / static_cast<double>(variable.span()));
    if (variable.shape == Variable::Shape::uniform && variable.span() > 1 && chance < 0.01) rare.push_back(i);
  }
  return rare;
}

void CaseMaker::set_apart(size_t variable, bool apart) {
  apart_.erase(variable);
  if (apart) apart_.insert(variable);
}

CaseMaker::Values CaseMaker::equal(const std::vector<int64_t>& values) const {
  Values all;
  for (const int64_t value : values) all.emplace_back(users_, value);
  return all;
}

void CaseMaker::make_different(Values& values, size_t variable) const {
  const Variable& range = program_.variables[variable];
  for (size_t user = 1; user < users_; ++user) {
    const int64_t value = wrapped(range, other_[variable] + static_cast<int64_t>(user) - 1);
    values[variable][user] = value == usual_[variable] ? wrapped(range, other_[variable] - 1) : value;
  }
}

// Those with the fewest differences first.
std::vector<CaseMaker::Values> CaseMaker::combinations(const std::vector<std::vector<size_t>>& groups) {
  complete_ = complete_ && groups.size() <= most_shared_variables;
  std::vector<unsigned> masks(size_t{1} << std::min(groups.size(), most_shared_variables));
  std::iota(masks.begin(), masks.end(), 0);
  std::stable_sort(masks.begin(), masks.end(),
                   [](unsigned a, unsigned b) { return std::popcount(a) < std::popcount(b); });
  std::vector<Values> all;
  for (const unsigned mask : masks) {
    Values& values = all.emplace_back(equal(usual_));
    for (size_t bit = 0; mask >> bit != 0; ++bit) {
      if ((mask >> bit & 1) == 0) continue;
      for (const size_t i : groups[bit]) make_different(values, i);
    }
  }
  return all;
}

// Two variables as payer and payee: one value for both, in a circle, and in a chain either way.
void CaseMaker::add_crossed(std::vector<Values>& all, size_t first, size_t second) const {
  Variable common{.low = std::max(program_.variables[first].low, program_.variables[second].low),
                  .high = std::min(program_.variables[first].high, program_.variables[second].high)};
  const auto users = static_cast<int64_t>(users_);
  using Pattern = std::function<std::pair<int64_t, int64_t>(int64_t user)>;
  for (const Pattern& pattern :
       std::initializer_list<Pattern>{[](int64_t) { return std::pair<int64_t, int64_t>(0, 0); },
                                      [&](int64_t user) { return std::pair(user, (user + 1) % users); },
                                      [](int64_t user) { return std::pair(user, user + 1); },
                                      [](int64_t user) { return std::pair(user + 1, user); }}) {
    Values& values = all.emplace_back(equal(usual_));
    for (size_t user = 0; user < users_; ++user) {
      const auto [one, another] = pattern(static_cast<int64_t>(user));
      values[first][user] = wrapped(common, common.low + one);
      values[second][user] = wrapped(common, common.low + another);
    }
  }
}

void CaseMaker::add_pairwise(std::vector<Values>& all, const std::vector<size_t>& used,
                             const std::set<size_t>& payload) const {
  const auto& variables = program_.variables;
  all.push_back(equal(distinct([&](size_t i) { return variables[i].low; }, {})));
  for (const size_t i : used) {
    const Variable& variable = variables[i];
    const auto add = [&](int64_t first, int64_t stride) {
      Values& values = all.emplace_back(equal(usual_));
      for (size_t user = 0; user < users_; ++user) {
        values[i][user] = wrapped(variable, first + stride * static_cast<int64_t>(user));
      }
    };
    for (const int64_t value : landmarks_of(variable)) add(value, 0);
    const int64_t lower = std::min(usual_[i], variable.high - 1);
    add(lower, 1);
    add(lower + 1, -1);
    for (const size_t j : used) {
      if (j > i && overlap(i, j) && !payload.contains(i) && !payload.contains(j)) add_crossed(all, i, j);
    }
  }
}

Case CaseMaker::make(const std::vector<const Path*>& paths, const Values& values) const {
  Case made;
  for (size_t user = 0; user < users_; ++user) {
    Draws& draws = made.draws.emplace_back(draws_for(program_, {}, static_cast<int64_t>(user) + 1));
    draws.branches = paths[user]->branches;
    draws.rand_seed = random_ ? 1 : 0;
    for (size_t i = 0; i < values.size(); ++i) {
      if (!apart_.contains(i)) draws.variables[i] = uses(*paths[user], i) ? values[i][user] : usual_[i];
    }
  }
  return made;
}

void CaseMaker::add_cases(const std::vector<const Path*>& team, const std::set<size_t>& payload,
                          std::multimap<size_t, Case>& by_rank) {
  std::vector<std::vector<size_t>> shared;
  std::vector<size_t> shared_payload;
  std::vector<size_t> used;
  for (size_t i = 0; i < program_.variables.size(); ++i) {
    const auto count = std::count_if(team.begin(), team.end(), [&](const Path* path) { return uses(*path, i); });
    if (apart_.contains(i) || program_.variables[i].span() == 1) continue;
    if (count > 0) used.push_back(i);
    if (count > 1) (payload.contains(i) ? shared_payload : shared.emplace_back()).push_back(i);
  }
  if (!shared_payload.empty()) shared.push_back(shared_payload);
  std::vector<Values> all = combinations(shared);
  add_pairwise(all, used, payload);
  std::set<std::vector<std::vector<int64_t>>> seen;
  for (const Values& values : all) {
    const Case made = make(team, values);
    std::vector<std::vector<int64_t>> key;
    for (const auto& draws : made.draws) key.push_back(draws.variables);
    // Users on one path who swap their values repeat a case, but for their numbers.
    if (team.front() == team.back() && !team.front()->slots.contains(user_slot)) std::sort(key.begin(), key.end());
    if (seen.insert(key).second) by_rank.emplace(seen.size(), made);
  }
  // A user's number can matter, so the branches also change places.
  const bool numbered =
      std::any_of(team.begin(), team.end(), [](const Path* path) { return path->slots.contains(user_slot); });
  if (numbered && team.front() != team.back()) by_rank.emplace(2, make({team.rbegin(), team.rend()}, all[0]));
  for (int64_t seed = 2; random_ && seed <= 6; ++seed) {
    Case& seeded = by_rank.emplace(2, make(team, all[0]))->second;
    for (size_t user = 0; user < users_; ++user) {
      seeded.draws[user].rand_seed = seed + (seed % 2 == 0 ? std::ssize(team) * static_cast<int64_t>(user) : 0);
    }
  }
}

std::vector<Case> CaseMaker::fresh_cases(const std::set<size_t>& payload) {
  std::multimap<size_t, Case> by_rank;
  for (const auto& team : teams_) {
    add_cases(team, payload, by_rank);
    if (by_rank.size() > most_cases) break;
  }
  complete_ = complete_ && by_rank.size() <= most_cases;
  std::vector<Case> cases;
  for (auto& [rank, each] : by_rank) cases.push_back(std::move(each));
  return cases;
}

std::set<int64_t> CaseMaker::raced_values(size_t variable) const {
  const auto landmarks = landmarks_of(program_.variables[variable]);
  std::set<int64_t> values(landmarks.begin(), landmarks.end());
  values.insert(usual_[variable]);
  return values;
}

std::vector<Case> CaseMaker::meeting_at(size_t variable, int64_t value) const {
  std::vector<Values> both(2, equal(usual_));
  for (size_t i = 0; i < usual_.size(); ++i) make_different(both[1], i);
  std::vector<Case> cases;
  for (Values& values : both) {
    values[variable].assign(users_, value);
    for (const auto& team : teams_) {
      const bool is_used =
          std::any_of(team.begin(), team.end(), [&](const Path* path) { return uses(*path, variable); });
      if (is_used) cases.push_back(make(team, values));
    }
  }
  return cases;
}

std::vector<const Path*> CaseMaker::team_of(const Case& of) const {
  std::vector<const Path*> team;
  for (const Path& path : paths_) {
    const auto takes_it = [&](const Draws& draws) { return draws.branches == path.branches; };
    if (std::any_of(of.draws.begin(), of.draws.end(), takes_it)) team.push_back(&path);
  }
  return team;
}

std::vector<Draws> CaseMaker::unlike(const Draws& draws) const {
  const std::vector<const Path*> team = team_of({{draws}});
  std::vector<Draws> others;
  Draws all = draws;
  for (size_t i = 0; i < draws.variables.size() && !team.empty(); ++i) {
    if (apart_.contains(i) || !uses(*team[0], i)) continue;
    // A range so small has no groups, so each of its values stands in for a mate.
    const std::set<int64_t> raced = raced_values(i);
    for (const int64_t value :
         program_.variables[i].span() <= std::ssize(raced) ? raced : std::set{usual_[i], other_[i]}) {
      if (value != draws.variables[i]) all.variables[i] = others.emplace_back(draws).variables[i] = value;
    }
  }
  others.push_back(std::move(all));
  return others;
}

Case CaseMaker::alike(const Path& path) const { return make(std::vector(users_, &path), equal(usual_)); }

Case CaseMaker::with_values(const Draws& first, const Draws& others) const {
  Case made;
  for (size_t user = 0; user < users_; ++user) {
    Draws& draws = made.draws.emplace_back(user == 0 ? first : others);
    draws.rand_seed = random_ ? 1 : 0;
    const Draws own = draws_for(program_, {}, static_cast<int64_t>(user) + 1);
    for (const size_t i : apart_) draws.variables[i] = own.variables[i];
  }
  return made;
}

Earlier CaseMaker::repeating(const Path& path, const Draws& draws, int64_t requests) const {
  Earlier earlier = in_sequence({&path});
  earlier.requests = requests;
  for (size_t i = 0; i < draws.variables.size(); ++i) {
    if (!apart_.contains(i) && uses(path, i)) earlier.variables[i] = {draws.variables[i]};
  }
  return earlier;
}

Earlier CaseMaker::in_sequence(const std::vector<const Path*>& paths) const {
  Earlier earlier{std::ssize(paths)};
  for (size_t i = 0; i < usual_.size(); ++i) earlier.variables.emplace_back(apart_.contains(i) ? 0 : 1, usual_[i]);
  earlier.branches.resize(program_.choices.size());
  for (const Path* path : paths) {
    for (size_t i = 0; i < earlier.branches.size(); ++i) earlier.branches[i].push_back(path->branches[i]);
  }
  return earlier;
}

}  // namespace locktest::search
