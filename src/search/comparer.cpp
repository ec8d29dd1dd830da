#include "search/comparer.hpp"

#include <ctime>
#include <iomanip>
#include <sstream>

#include "base/hash.hpp"
#include "check/wording.hpp"

namespace locktest::search {
namespace {

// A time of day but midnight, a UUID, or a number long enough to be an epoch time or a new id.
constexpr const char* changeable_forms =
    R"(\d{4}-\d\d-\d\d[ T](?!00:00:00)\d\d:\d\d:\d\d(?:\.\d+)?|[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|(?<![\d.])\d{9,19}(?:\.\d+)?)";

bool is_recent_epoch(std::string_view number) {
  constexpr int64_t two_years = int64_t{2} * 365 * 24 * 3600;
  const size_t digits = std::min(number.find('.'), number.size());
  return digits % 3 == 1 && std::abs(parse_integer(number.substr(0, 10)).value_or(0) - std::time(nullptr)) < two_years;
}

// Absent if the part is no time.
std::optional<int64_t> seconds_of(std::string_view part) {
  if (!contains(part, ':')) {
    return !contains(part, '-') && is_recent_epoch(part) ? parse_integer(part.substr(0, 10)) : std::nullopt;
  }
  std::tm fields{};
  std::istringstream text(fmt::format("{} {}", part.substr(0, 10), part.substr(11)));
  text >> std::get_time(&fields, "%Y-%m-%d %H:%M:%S");
  return timegm(&fields);
}

}  // namespace

Comparer::Comparer(const Schema& schema, const Names& ignore) : schema_(schema), changeable_(changeable_forms) {
  Names known;
  for (size_t i = 0; i < schema.tables.size(); ++i) {
    const Schema::Table& table = schema.tables[i];
    if (contains(ignore, known.emplace_back(table.name))) ignored_.insert(i);
    for (size_t column = 0; column < table.columns.size(); ++column) {
      // An id too narrow for a range of its own cannot be told from an old one.
      const bool narrow_id =
          table.columns[column] == table.counter && !is_one_of(table.counter_type, {"int", "bigint"});
      if (contains(ignore, known.emplace_back(table.name + "." + table.columns[column])) || narrow_id) {
        hidden_.emplace(i, column);
      }
    }
  }
  for (const auto& name : ignore) {
    if (contains(known, name)) continue;
    const auto nearest = near_name(name, known);
    throw UsageError("'ignore' names '{}', which is no table or column{}", name,
                     nearest ? "; did you mean '" + *nearest + "'?" : "");
  }
}

void Comparer::each_changeable(const Copies::Changes& changes,
                               const std::function<void(std::string_view, Hash, int)>& visit) const {
  for (const auto& [table, rows] : changes) {
    for (const auto& [row, count] : ignored_.contains(table) ? decltype(rows)() : rows) {
      for (size_t column = 0; column < row.size(); ++column) {
        if (hidden_.contains({table, column})) continue;
        static_cast<void>(changeable_.replace(row[column].shown(),
                                              [&, place = mix(0, table, column), times = count](std::string_view part) {
                                                visit(part, place, times);
                                                return std::string();
                                              }));
      }
    }
  }
}

// Two runs read the clock at most the length of the search apart, so times that near each other count as one.
Comparer::Labels Comparer::label_times(const Copies::Changes& first, const Copies::Changes& second,
                                       int64_t slack) const {
  std::set<std::pair<int64_t, std::string>> times;
  for (const auto* changes : {&first, &second}) {
    each_changeable(*changes, [&](std::string_view part, Hash /*place*/, int /*count*/) {
      if (const auto seconds = seconds_of(part)) times.emplace(*seconds, part);
    });
  }
  const int64_t near = std::time(nullptr) - began_ + slack;
  Labels labels;
  std::string label;
  int64_t last = 0;
  for (const auto& [seconds, text] : times) {
    if (label.empty() || seconds - last > near) label = fmt::format("<about {}>", text.substr(0, 19));
    last = seconds;
    labels[text] = label;
  }
  return labels;
}

// A UUID stands for the columns that it has come into, which keeps equal ones apart from different ones.
void Comparer::label_uuids(const Copies::Changes& changes, Labels& labels) const {
  std::map<std::string, Hash> places;
  each_changeable(changes, [&](std::string_view part, Hash place, int count) {
    if (contains(part, '-') && !contains(part, ':')) places[std::string(part)] += place * static_cast<Hash>(count);
  });
  for (const auto& [uuid, sum] : places) labels[uuid] = fmt::format("<uuid {:04x}>", sum & 0xFFFF);
}

Names Comparer::masked(size_t table, const Copies::Row& row, const Labels& labels) const {
  const auto mask = [&](std::string_view part) -> std::string {
    if (const auto known = labels.find(part); known != labels.end()) return known->second;
    if (contains(part, '-')) return "<uuid>";
    const int64_t offset = parse_integer(part).value_or(0) - Copies::first_separate_id;
    const auto owner = static_cast<size_t>(offset / Copies::separate_ids_per_table);
    if (offset < 0 || owner >= schema_.tables.size()) return std::string(part);
    return fmt::format("<new {}>", schema_.tables[owner].name);
  };
  Names cells;
  for (size_t column = 0; column < row.size(); ++column) {
    const bool is_own_id = schema_.tables[table].columns[column] == schema_.tables[table].counter;
    std::string cell = hidden_.contains({table, column}) ? "<any>" : changeable_.replace(row[column].shown(), mask);
    cells.push_back(is_own_id && cell.starts_with("<new") ? "<new>" : std::move(cell));
  }
  return cells;
}

// A new id stands for its row, since two orders can hand out the same ids the other way round.
std::map<size_t, Comparer::Rows> Comparer::normalised(const Copies::Changes& changes, Labels labels,
                                                      bool follows_ids) const {
  if (follows_ids) label_uuids(changes, labels);
  Labels ids;
  for (const auto& [table, rows] : changes) {
    const Names& columns = schema_.tables[table].columns;
    const auto id =
        static_cast<size_t>(std::find(columns.begin(), columns.end(), schema_.tables[table].counter) - columns.begin());
    for (const auto& [row, count] : rows) {
      if (!follows_ids || count < 0 || id == columns.size() || ignored_.contains(table)) continue;
      const Names cells = masked(table, row, labels);
      if (cells[id] == "<new>") {
        ids[row[id].data] = fmt::format("<new {} {:04x}>", schema_.tables[table].name, mix(0, join(cells)) & 0xFFFF);
      }
    }
  }
  labels.merge(ids);
  std::map<size_t, Rows> tables;
  for (const auto& [table, rows] : changes) {
    for (const auto& [row, count] : ignored_.contains(table) ? decltype(rows)() : rows) {
      tables[table][masked(table, row, labels)] += count;
    }
  }
  return tables;
}

void Comparer::learn(const Copies::Changes& first, const Copies::Changes& second) {
  std::map<std::tuple<size_t, size_t, std::string>, int> surplus;
  std::map<size_t, int> rows_apart;
  const Labels times = label_times(first, second, 1);
  for (const auto& [changes, sign] : {std::pair{&first, 1}, {&second, -1}}) {
    for (const auto& [table, rows] : normalised(*changes, times, false)) {
      for (const auto& [cells, count] : rows) {
        rows_apart[table] += sign * count;
        for (size_t column = 0; column < cells.size(); ++column) {
          surplus[{table, column, cells[column]}] += sign * count;
        }
      }
    }
  }
  for (const auto& [value, count] : surplus) {
    const auto& [table, column, text] = value;
    if (count == 0 || rows_apart[table] != 0 || !hidden_.emplace(table, column).second) continue;
    learnt_.push_back(schema_.tables[table].name + "." + schema_.tables[table].columns[column]);
  }
}

Difference Comparer::describe(size_t index, const Rows& surplus) const {
  const Schema::Table& table = schema_.tables[index];
  Difference difference{.table = table.name, .ignore = table.name};
  // Where rows were changed rather than added, the key and the columns that differ say it all.
  std::vector<size_t> differing;
  int balance = 0;
  for (size_t column = 0; column < table.columns.size(); ++column) {
    std::map<std::string, int> values;
    for (const auto& [cells, count] : surplus) values[cells[column]] += count;
    if (std::any_of(values.begin(), values.end(), [](const auto& value) { return value.second != 0; })) {
      differing.push_back(column);
    }
  }
  for (const auto& [cells, count] : surplus) balance += count;
  if (balance == 0 && differing.size() == 1) difference.ignore += "." + table.columns[differing[0]];
  for (const auto& [cells, count] : surplus) {
    Names parts;
    for (size_t column = 0; column < cells.size(); ++column) {
      const bool telling = balance != 0 || differing.empty() || column == 0 || contains(differing, column);
      if (telling && cells[column] != "<any>") parts.push_back(table.columns[column] + " = " + cells[column]);
    }
    constexpr size_t rows_shown = 3;
    Names& side = count > 0 ? difference.extra : difference.missing;
    if (side.size() < rows_shown) side.push_back(shortened(join(parts)));
  }
  return difference;
}

std::vector<Difference> Comparer::compare(const Copies::Changes& got, const Copies::Changes& wanted) const {
  const Labels times = label_times(got, wanted, 30);
  std::map<size_t, Rows> surplus = normalised(got, times, true);
  for (const auto& [table, rows] : normalised(wanted, times, true)) {
    for (const auto& [cells, count] : rows) surplus[table][cells] -= count;
  }
  std::vector<Difference> differences;
  for (auto& [table, rows] : surplus) {
    std::erase_if(rows, [](const auto& row) { return row.second == 0; });
    if (!rows.empty()) differences.push_back(describe(table, rows));
  }
  return differences;
}

}  // namespace locktest::search
