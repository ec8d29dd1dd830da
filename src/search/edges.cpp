#include "search/edges.hpp"

#include <deque>
#include <numeric>

namespace locktest::search {
namespace {

constexpr int64_t most_repeats = 10'000;  // of one request, towards a refusal
constexpr int64_t most_requests = 2000;   // of any other long walk
constexpr int64_t few_requests = 100;
constexpr int64_t most_statements = 8000;  // of an application, unless a named refusal may be near
constexpr int most_new_courses = 40;
constexpr int most_routes = 120;

bool includes(const std::set<Outcome>& all, const std::set<Outcome>& part) {
  return std::includes(all.begin(), all.end(), part.begin(), part.end());
}

}  // namespace

std::set<Outcome> refusals_of(const Path& path, const Program& program) {
  std::set<Outcome> refusals = path.outcomes;
  std::erase_if(refusals, [&](Outcome outcome) { return program.type_of(outcome).kind != OutcomeKind::refusal; });
  return refusals;
}

EdgeFinder::EdgeFinder(Testbed& testbed, const CaseMaker& maker, const Coverage& coverage, Aim aim,
                       std::vector<Group> groups)
    : testbed_(testbed),
      maker_(maker),
      aim_(aim),
      groups_(std::move(groups)),
      filter_(testbed.program, maker.paths(), testbed.footprints()),
      reached_(coverage.reached()),
      raced_(coverage.reached_first()) {
  for (const Path& path : maker.paths()) goals_[&path] = goals_of(path, testbed.program);
}

const MovingValues& EdgeFinder::moving_on(const Path& path) {
  return moving_.try_emplace(&path, testbed_, maker_, path).first->second;
}

// A setup that grows with the users would move the edge with each step back.
int64_t EdgeFinder::bound(int64_t usual) const {
  return testbed_.program.traits.sized_by_users ? std::min(usual, few_requests) : usual;
}

int64_t EdgeFinder::threshold_bound() const {
  return bound(testbed_.program.application ? few_requests : 3 * few_requests);
}

bool EdgeFinder::has_all(const Path& path, const Reached& reached) const {
  const std::vector<Goal>& goals = goals_.at(&path);
  return std::all_of(goals.begin(), goals.end(), [&](const Goal& goal) { return reached.contains(goal.key); });
}

std::set<Outcome> EdgeFinder::seek(std::set<Outcome> refusals) {
  const Program& program = testbed_.program;
  for (const Path& path : maker_.paths()) {
    std::set<Outcome> own = refusals_of(path, program);
    std::erase_if(own, [&](Outcome outcome) { return !refusals.contains(outcome); });
    if (!own.empty()) repeat(path, own, most_repeats);
  }
  draw(refusals);
  std::erase_if(refusals, [&](Outcome outcome) { return refusals_met_.contains(outcome); });
  if (aim_ == Aim::all_goals) seek_other_goals();
  return refusals;
}

void EdgeFinder::walk_through_groups() {
  std::vector<Group> groups = groups_;
  const std::vector<Variable>& variables = testbed_.program.variables;
  for (size_t i = 0; i < variables.size(); ++i) {
    if (variables[i].span() < 3 || variables[i].span() > most_requests) continue;
    Group all{i, std::vector<int64_t>(static_cast<size_t>(variables[i].span()))};
    std::iota(all.values.begin(), all.values.end(), variables[i].low);
    if (!contains(groups, all)) groups.push_back(std::move(all));
  }
  for (const Path& path : maker_.paths()) {
    const Draws usual = maker_.alike(path).draws[0];
    for (const auto& [variable, values] : groups) {
      Earlier members = maker_.repeating(path, usual, std::ssize(values));
      if (members.variables[variable].empty()) continue;
      members.variables[variable] = values;
      if (std::ssize(values) < variables[variable].span()) {
        std::vector<Draws> two(2, usual);
        for (size_t i = 0; i < two.size(); ++i) two[i].variables[variable] = values[i];
        add_edge({}, two[0], two[1]);
      }
      const bool may_turn = path.sends_http || !path.reactions.empty() || !refusals_of(path, testbed_.program).empty();
      const bool is_wanted = !path.sends_http && !has_all(path, reached_);
      const int64_t most = is_wanted ? bound(most_requests) : few_requests;
      if (may_turn && members.requests <= most) walk({members, members.requests, true});
    }
  }
}

// As the load would.
void EdgeFinder::draw(const std::set<Outcome>& refusals) {
  const Program& program = testbed_.program;
  const bool values_differ = std::any_of(program.variables.begin(), program.variables.end(),
                                         [](const Variable& each) { return each.span() > 1; });
  if (!values_differ && (refusals.empty() || maker_.paths().size() == 1)) return;
  const int64_t enough = values_differ && !program.application ? 3 * few_requests : few_requests;
  const End end = walk(
      {{.requests = bound(most_requests)}, few_requests, true, [&](const std::set<Outcome>& /*met*/, int64_t served) {
         return includes(refusals_met_, refusals) && served >= enough;
       }});
  if (!values_differ) return;
  const auto is_effect = [&](const Walked& request) {
    return request.is_new ||
           (aim_ == Aim::all_goals ? !program.is_success(request.outcome) : refusals.contains(request.outcome));
  };
  std::vector<Pair> pairs = aim_ == Aim::all_goals ? pairs_on_common_rows(end.served) : std::vector<Pair>();
  for (Pair& pair : pairs_of_cause_and_effect(testbed_, end.served, is_effect)) pairs.push_back(std::move(pair));
  for (const auto& [first, second, after] : pairs) add_edge({.requests = after}, first, second);
}

// How far the mover's requests are followed for a threshold that the reader weighs; 0 if there can be none.
int64_t EdgeFinder::reach_of(const Path& reader, const Path& mover) {
  const MovingValues& moving = moving_on(mover);
  if (&reader != &mover) {
    if (!filter_.matters(mover, {&reader})) return 0;
    return moving.request_sleeps() ? few_requests / 4 : threshold_bound();
  }
  if (testbed_.program.application || !moving.any() || moving.request_sleeps()) return 0;
  const int64_t most = bound(moving.are_weighed_in_sql() ? most_repeats : most_requests) / std::ssize(maker_.paths());
  const int64_t reach = lengths_.contains(&mover) ? std::min(most, lengths_.at(&mover) - 1) : most;
  return reach > threshold_bound() ? reach : 0;  // a nearer one has shown as a change of value
}

void EdgeFinder::seek_other_goals() {
  for (const Path& path : maker_.paths()) {
    // What a real application can come to is not known, and any 4xx answer is a refusal.
    if (!repeated_.contains(&path) && (path.sends_http || !has_all(path, reached_))) repeat(path, {}, most_requests);
  }
  follow_workflows();
  for (const Path& path : maker_.paths()) {
    vary(path);
    for (const Path& mover : maker_.paths()) {
      if (const int64_t reach = reach_of(path, mover); reach > 0) {
        add_edges(edges_at_change_in(path, mover, testbed_, maker_, reach));
      }
    }
  }
  walk_through_groups();
}

void EdgeFinder::repeat(const Path& path, const std::set<Outcome>& refusals, int64_t most) {
  const Program& program = testbed_.program;
  repeated_.insert(&path);
  if (program.application) {
    const MovingValues& moving = moving_on(path);
    if (!moving.any() && refusals.empty()) return;
    if (!moving.any() || refusals.empty()) {
      most = std::min(most_requests, most_statements / moving.statements_per_request());
    }
  }
  const bool is_open_ended = program.application && refusals.empty();
  const auto is_done = [&](const std::set<Outcome>& met, int64_t served) {
    return !is_open_ended && includes(met, refusals) && (served >= most_requests || has_all(path, reached_));
  };
  const End end = walk({maker_.repeating(path, maker_.alike(path).draws[0], bound(most)), 1, true, is_done, true});
  if (end.came_to_rest) lengths_[&path] = end.length - 1;
  if (!end.ran_out) return;
  for (const Goal& goal : goals_.at(&path)) {
    if (!goal.name.empty() && moving_on(path).decide(goal)) too_far_.push_back(goal);
  }
}

// With one variable drawn and the others kept, as for the tasks of one batch; and with all drawn, for a rare row.
void EdgeFinder::vary(const Path& path) {
  const Earlier kept = maker_.repeating(path, maker_.alike(path).draws[0], bound(few_requests));
  const auto is_done = [&](const std::set<Outcome>& /*met*/, int64_t /*served*/) { return has_all(path, reached_); };
  std::vector<size_t> used;
  for (size_t i = 0; i < kept.variables.size(); ++i) {
    if (maker_.uses(path, i) && testbed_.program.variables[i].span() > 1) used.push_back(i);
  }
  const bool moves = moving_on(path).any();
  if (moves) add_edges(edges_at_change_of_value(testbed_, kept, threshold_bound()));
  // A count can move only with other values, where the same request is refused as a repeat.
  const bool counts = std::any_of(path.statements.begin(), path.statements.end(),
                                  [](const Statement* each) { return !each->locks_rows() && each->aggregates(); });
  for (const size_t variable : used) {
    Earlier one = kept;
    one.variables[variable].clear();
    if (used.size() > 1 && counts && !moves) add_edges(edges_at_change_of_value(testbed_, one, threshold_bound()));
    if (used.size() > 1 && !is_done({}, 0)) walk({one, few_requests / 4, false, is_done});
  }
  const int64_t requests = bound(testbed_.program.application ? few_requests : 5 * few_requests);
  if (!used.empty() && !is_done({}, 0)) walk({{requests, {}, kept.branches}, requests, false, is_done});
}

// Breadth first through the sequences of branches on one set of values, each request of which changes something.
void EdgeFinder::follow_workflows() {
  struct Route {
    std::vector<const Path*> paths;
    std::multiset<Reached> courses;
  };
  const auto& paths = maker_.paths();
  const auto has_raced_all = [&] {
    return std::all_of(paths.begin(), paths.end(), [&](const Path& path) { return has_all(path, raced_); });
  };
  std::deque<Route> routes(paths.size() > 1 ? 1 : 0);
  std::set<std::multiset<Reached>> known;
  for (int tried = 0; !routes.empty(); routes.pop_front()) {
    for (const Path& path : paths) {
      if (++tried > most_routes || has_raced_all()) return;
      Route next = routes.front();
      next.paths.push_back(&path);
      const End end = walk({maker_.in_sequence(next.paths), 1});
      if (!end.ran_out) continue;
      const Course& last = end.served.back().course;
      if (next.courses.count(last.reached) == 2) continue;
      next.courses.insert(last.reached);
      if (known.insert(next.courses).second) routes.push_back(std::move(next));
    }
  }
}

void EdgeFinder::add_edge(const Earlier& earlier, const Draws& first, const Draws& second) {
  Case edge = maker_.with_values(first, second);
  edge.earlier = earlier;
  if (!contains(cases_, edge)) cases_.push_back(std::move(edge));
}

void EdgeFinder::add_edges(const std::vector<Edge>& edges) {
  for (const auto& [earlier, first, second] : edges) {
    add_edge(earlier, first, second);
    if (first.branches == second.branches) add_unlike_edges(earlier, first);
  }
}

// A lock on the user's own row keeps equal requests apart, but not two that share only the limit.
void EdgeFinder::add_unlike_edges(const Earlier& earlier, const Draws& draws) {
  std::vector<Draws> others = maker_.unlike(draws);
  for (const auto& [variable, values] : groups_) {
    const int64_t own = draws.variables[variable];
    if (contains(values, own)) others.emplace_back(draws).variables[variable] = values[values[0] == own ? 1 : 0];
  }
  for (const Draws& other : others) add_edge(earlier, draws, other);
}

void EdgeFinder::add_each_branch(const Earlier& earlier, const Draws& draws) {
  for (const Path& path : maker_.paths()) add_edge(earlier, draws, {draws.variables, path.branches});
}

// At a new course, the request is raced with the change before it, and from where it stands with each branch.
EdgeFinder::End EdgeFinder::walk(const Walk& plan) {
  const Program& program = testbed_.program;
  std::set<Outcome> met;
  std::optional<std::pair<Draws, int64_t>> last_change;  // with the requests before it
  int64_t served = 0;
  int64_t idle = 0;
  int64_t refused = 0;
  End end;
  testbed_.serve_in_turn(plan.of, [&](const Testbed::Served& request) {
    const auto& [draws, outcome, course] = request;
    const OutcomeKind kind = program.type_of(outcome).kind;
    if (kind == OutcomeKind::technical) return false;
    reached_.insert(course.reached.begin(), course.reached.end());
    const size_t raced_before = raced_.size();
    raced_.insert(course.reached.begin(), course.reached.end());
    const bool is_new = raced_.size() > raced_before && ++new_courses_ <= most_new_courses;
    const bool refuses =
        last_change && kind == OutcomeKind::refusal && plan.races_refusals && met.insert(outcome).second;
    if (refuses) refusals_met_.insert(outcome);
    if (last_change && (is_new || refuses)) {
      const auto& [changer, before] = *last_change;
      for (const Draws& second : {changer, draws}) add_edge(plan.of.first(before), changer, second);
      if (plan.has_equal_requests) add_unlike_edges(plan.of.first(before), changer);
    }
    if (is_new && (course.committed || kind == OutcomeKind::success)) add_each_branch(plan.of.first(served), draws);
    if (course.committed) last_change = {draws, served};
    ++served;
    idle = course.committed ? 0 : idle + 1;
    refused = kind == OutcomeKind::refusal ? refused + 1 : 0;  // a refusal may count itself, or only be logged
    end.ran_out = served == plan.of.requests && course.committed;
    end.came_to_rest = !course.committed;
    end.length = served;
    if (served <= most_requests) end.served.push_back({request, raced_.size() > raced_before});
    return idle < plan.patience && refused < std::max(plan.patience, few_requests) &&
           !(plan.is_done && plan.is_done(met, served));
  });
  return end;
}

}  // namespace locktest::search
