#include "search/pairs.hpp"

namespace locktest::search {
namespace {

constexpr size_t most_pairs = 24;
constexpr int most_effects = 24;  // that are looked into
constexpr int most_causes = 3;    // of one course

// Which of their statements name the same rows, and how their values compare.
Hash way_of_meeting(const Walked& first, const Walked& second) {
  Hash way = 0;
  const auto& [own, others] = std::tie(first.course.rows, second.course.rows);
  for (const Hash rows : own) way = mix(way, std::find(others.begin(), others.end(), rows) - others.begin());
  for (size_t i = 0; i < first.draws.variables.size(); ++i) {
    way = mix(way, first.draws.variables[i] == second.draws.variables[i]);
  }
  for (const Walked* each : {&first, &second}) {
    for (const int64_t branch : each->draws.branches) way = mix(way, branch);
  }
  return way;
}

}  // namespace

std::vector<Pair> pairs_on_common_rows(const std::vector<Walked>& served) {
  std::vector<Pair> pairs;
  std::map<Hash, const Walked*> last_on;
  std::set<Hash> ways;
  for (const Walked& request : served) {
    for (const Hash rows : request.course.committed ? request.course.rows : std::vector<Hash>()) {
      const Walked* other = std::exchange(last_on[rows], &request);
      if (other == nullptr || other->draws.variables == request.draws.variables) continue;
      if (pairs.size() < most_pairs && ways.insert(way_of_meeting(*other, request)).second) {
        pairs.push_back({other->draws, request.draws});
      }
    }
  }
  return pairs;
}

std::vector<Pair> pairs_of_cause_and_effect(Testbed& testbed, const std::vector<Walked>& served,
                                            const std::function<bool(const Walked&)>& is_effect) {
  std::vector<Pair> pairs;
  std::map<Reached, int> causes;
  std::vector<int64_t> changers;  // by their places
  int effects = 0;
  for (int64_t place = 0; place < std::ssize(served) && effects < most_effects; ++place) {
    const Walked& request = served[static_cast<size_t>(place)];
    const Reached& course = request.course.reached;
    const auto goes_otherwise_after = [&](int64_t requests) {
      const Trace alone = testbed.run({{request.draws}, {.requests = requests}}, in_turn({0}));
      return course_of(alone.history, 0, testbed.program).reached != course;
    };
    const bool matters = !changers.empty() && is_effect(request) && causes[course] < most_causes;
    effects += matters ? 1 : 0;
    if (matters && goes_otherwise_after(0)) {
      // Most often it is the last change, as with the last coupon.
      const bool by_last = goes_otherwise_after(changers.back());
      const int64_t cause =
          by_last ? changers.back()
                  : *std::prev(std::partition_point(changers.begin() + 1, changers.end(), goes_otherwise_after));
      causes[course] += by_last ? most_causes : 1;
      pairs.push_back({served[static_cast<size_t>(cause)].draws, request.draws, cause});
    }
    if (request.course.committed) changers.push_back(place);
  }
  return pairs;
}

}  // namespace locktest::search
