#include "search/thresholds.hpp"

namespace locktest::search {
namespace {

using NewValues = std::map<std::pair<size_t, size_t>, std::set<std::string>>;  // by table and column

// Times aside.
NewValues new_values(const Copies::Changes& changes) {
  NewValues values;
  for (const auto& [table, rows] : changes) {
    for (const auto& [row, count] : rows) {
      for (size_t column = 0; column < row.size() && count > 0; ++column) {
        if (!contains(row[column].data, ':')) values[{table, column}].insert(row[column].data);
      }
    }
  }
  return values;
}

// The fewest requests, up to `most`, after which a column differs that was the same after two and after three.
// Each look goes `stride` times as far as the last.
std::optional<int64_t> first_change(int64_t most, int64_t stride,
                                    const std::function<NewValues(int64_t requests)>& values_after) {
  int64_t low = 2;
  NewValues second = values_after(low);
  NewValues third = values_after(++low);
  const auto has_changed = [&](int64_t requests) {
    const NewValues later = values_after(requests);
    return std::any_of(later.begin(), later.end(), [&](const auto& column) {
      return second[column.first] == third[column.first] && column.second != third[column.first];
    });
  };
  int64_t high = std::min(stride * low, most);
  for (; !has_changed(high); high = std::min(stride * low, most)) {
    if (high == most) return std::nullopt;
    low = high;
  }
  while (high - low > 1) {
    const int64_t middle = std::min(2 * low, (low + high) / 2);
    (has_changed(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace

std::vector<Edge> edges_at_change_of_value(Testbed& testbed, Earlier earlier, int64_t most) {
  const auto edge = first_change(most, most, [&](int64_t requests) {
    earlier.requests = requests;
    testbed.serve_in_turn(earlier, [](const Testbed::Served& request) { return request.course.committed; });
    return new_values(testbed.changes());
  });
  if (!edge) return {};
  const auto edge_after = [&](int64_t before) {
    const int64_t next = testbed.settings.users + before + 1;
    return Edge{earlier.first(before), draws_for(testbed.program, earlier, next),
                draws_for(testbed.program, earlier, next + 1)};
  };
  return {edge_after(*edge - 2), edge_after(*edge - 1)};
}

std::vector<Edge> edges_at_change_in(const Path& reader, const Path& mover, Testbed& testbed, const CaseMaker& maker,
                                     int64_t most) {
  const Draws moving = maker.alike(mover).draws[0];
  const Draws reading = maker.alike(reader).draws[0];
  const auto after = [&](int64_t requests) { return maker.repeating(mover, moving, requests); };
  if (!testbed.is_worth_starting_from(after(3))) return {};
  constexpr int64_t stride = 8;  // each state is built on the one before, so the looks on the way cost little
  const auto edge = first_change(most, stride, [&](int64_t requests) {
    const Trace alone = testbed.run({{reading}, after(requests)}, in_turn({0}));
    NewValues values = new_values(testbed.changes());
    auto& course = values[{testbed.schema().tables.size(), 0}];  // as one more column
    for (const Hash goal : course_of(alone.history, 0, testbed.program).reached) course.insert(std::to_string(goal));
    return values;
  });
  if (!edge) return {};
  return {{after(*edge - 1), moving, reading}, {after(*edge - 1), reading, reading}, {after(*edge), reading, reading}};
}

}  // namespace locktest::search
