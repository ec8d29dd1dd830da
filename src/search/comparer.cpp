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

constexpr const char* token_mark = "token ";  // sets a whole cell apart among the labels
constexpr size_t short_token = 6;             // as a one-time code
constexpr size_t long_token = 20;
constexpr double most_drift = 0.01;  // of a total between two runs, as of elapsed seconds

Hash place_of(size_t table, size_t column) { return mix(0, table, column); }
std::string time_mark(Hash place, std::string_view time) { return fmt::format("{} {}", place, time); }

double gain_in(const Copies::Changes& changes, size_t table, size_t column) {
  double gain = 0;
  if (!changes.contains(table)) return gain;
  for (const auto& [row, count] : changes.at(table)) gain += count * parse_number(row[column].data).value_or(0);
  return gain;
}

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

// Of a second.
double fraction_of(std::string_view time) {
  std::string digits(time.substr(contains(time, ':') ? 19 : 10));
  std::erase(digits, '.');
  return parse_number("0." + digits + "0").value_or(0);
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
        static_cast<void>(changeable_.replace(
            row[column].shown(), [&, place = place_of(table, column), times = count](std::string_view part) {
              visit(part, place, times);
              return std::string();
            }));
      }
    }
  }
}

Comparer::Times Comparer::times_in(const Copies::Changes& first, const Copies::Changes& second) const {
  Times times;
  for (const auto& [changes, sign] : {std::pair{&first, 1}, {&second, -1}}) {
    each_changeable(*changes, [&, sign = sign](std::string_view part, Hash place, int count) {
      if (const auto seconds = seconds_of(part)) times[place][{*seconds, std::string(part)}] += sign * count;
    });
  }
  return times;
}

Comparer::Times Comparer::clocked(Times times) const {
  std::erase_if(times, [&](const auto& column) { return !clocked_.contains(column.first); });
  return times;
}

// Two runs read the clock at most `span` apart, so times that near each other count as one.
Comparer::Labels Comparer::label_times(const Times& times, Duration span) {
  const auto whole = static_cast<double>(std::chrono::ceil<std::chrono::seconds>(span).count());
  const double fine = std::min(whole, 2 * to_seconds(span) + 0.05);  // where both show their fractions
  Labels labels;
  for (const auto& [place, column] : times) {
    std::string label;
    std::pair<int64_t, double> last;
    for (const auto& [time, surplus] : column) {
      const auto& [seconds, text] = time;
      const double fraction = fraction_of(text);
      const auto gap = static_cast<double>(seconds - last.first);
      const bool is_apart = fraction > 0 && last.second > 0 ? gap + fraction - last.second > fine : gap > whole;
      if (label.empty() || is_apart) label = fmt::format("<about {}>", text.substr(0, 23));
      last = {seconds, fraction};
      labels[time_mark(place, text)] = label;
    }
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

// The same for a random text that stands in several places, as in a chain of hashes.
void Comparer::label_shared_tokens(const Copies::Changes& changes, size_t shortest, Labels& labels) const {
  // Whether two texts hold the same time depends on when the second turns.
  static const Pattern time_of_day(
      R"((?:\d{4}-\d\d-\d\d|\d\d:\d\d(?::\d\d)?|20\d{6}[-_T]?\d{4}(?:\d\d)?|1\d{9})(?:\.\d+)?)");
  struct Token {
    Names cells;
    int times = 0;
    Hash places = 0;
  };
  std::map<std::string, Token> tokens;
  for (const auto& [table, column] : random_) {
    if (!changes.contains(table)) continue;
    for (const auto& [row, count] : changes.at(table)) {
      if (count < 0) continue;
      const Value& value = row[column];
      const std::string text = time_of_day.replace(value.data, [](std::string_view) { return std::string(); });
      if (text.size() < shortest) continue;
      Token& token = tokens[text];
      token.cells.push_back(value.shown());
      token.times += count;
      token.places += place_of(table, column) * static_cast<Hash>(count);
    }
  }
  for (const auto& [text, token] : tokens) {
    for (const auto& cell : token.times > 1 ? token.cells : Names()) {
      labels[token_mark + cell] = fmt::format("<token {:04x}>", token.places & 0xFFFF);
    }
  }
}

bool Comparer::changes_old_rows(size_t table, const Copies::Changes& changes) const {
  const auto& rows = changes.at(table);
  return !ignored_.contains(table) &&
         std::any_of(rows.begin(), rows.end(), [](const auto& row) { return row.second < 0; });
}

std::optional<size_t> Comparer::table_of_new_id(std::string_view text) const {
  const int64_t offset = parse_integer(text).value_or(0) - Copies::first_separate_id;
  const auto table = static_cast<size_t>(offset / Copies::separate_ids_per_table);
  return offset < 0 || table >= schema_.tables.size() ? std::nullopt : std::optional(table);
}

std::set<Comparer::Column> Comparer::lagging_columns(const Copies::Changes& changes) const {
  std::map<size_t, std::string> newest;  // by table; all such ids have as many digits
  std::map<std::pair<Column, size_t>, std::string> newest_held;
  for (const auto& [index, rows] : changes) {
    const Schema::Table& table = schema_.tables[index];
    const bool is_updated = changes_old_rows(index, changes);
    for (const auto& [row, count] : rows) {
      for (size_t column = 0; column < row.size() && count > 0; ++column) {
        const std::string& id = row[column].data;
        const auto owner = table_of_new_id(id);
        if (!owner) continue;
        newest[*owner] = std::max(newest[*owner], id);
        if (!is_updated || hidden_.contains({index, column})) continue;
        std::string& held = newest_held[{{table.name, table.columns[column]}, *owner}];
        held = std::max(held, id);
      }
    }
  }
  std::set<Column> lagging;
  for (const auto& [place, id] : newest_held) {
    if (id != newest[place.second]) lagging.insert(place.first);
  }
  return lagging;
}

std::map<Comparer::Column, int64_t> Comparer::renewed_columns(const Copies::Changes& changes,
                                                              bool in_every_table) const {
  const auto is_stamp = [&](const Value& value) {
    return contains(value.data, '-') && changeable_.find(value.data) == value.data;  // a UUID, or a date and time
  };
  std::map<Column, int64_t> renewed;
  for (const auto& [index, rows] : changes) {
    const Schema::Table& table = schema_.tables[index];
    if (!in_every_table && !changes_old_rows(index, changes)) continue;
    for (size_t column = 0; column < table.columns.size(); ++column) {
      std::map<std::string, int> gained;
      for (const auto& [row, count] : rows) {
        if (random_.contains({index, column}) || (!hidden_.contains({index, column}) && is_stamp(row[column]))) {
          gained[row[column].data] += count;
        }
      }
      for (const auto& [value, count] : gained) {
        if (count != 0) renewed[{table.name, table.columns[column]}] += count * std::ssize(value);
      }
    }
  }
  return renewed;
}

Names Comparer::masked(size_t table, const Copies::Row& row, const Labels& labels) const {
  Hash place = 0;
  const auto mask = [&](std::string_view part) -> std::string {
    if (seconds_of(part)) {
      const auto near = labels.find(time_mark(place, part));
      return near == labels.end() ? std::string(part) : near->second;
    }
    if (const auto known = labels.find(part); known != labels.end()) return known->second;
    if (contains(part, '-')) return "<uuid>";
    const auto owner = table_of_new_id(part);
    return owner ? fmt::format("<new {}>", schema_.tables[*owner].name) : std::string(part);
  };
  Names cells;
  for (size_t column = 0; column < row.size(); ++column) {
    place = place_of(table, column);
    const bool is_own_id = schema_.tables[table].columns[column] == schema_.tables[table].counter;
    std::string cell = hidden_.contains({table, column}) ? "<any>" : changeable_.replace(row[column].shown(), mask);
    if (const auto token = labels.find(token_mark + row[column].shown());
        token != labels.end() && random_.contains({table, column})) {
      cell = token->second;
    }
    cells.push_back(is_own_id && cell.starts_with("<new") ? "<new>" : std::move(cell));
  }
  return cells;
}

// A new id stands for its row, since two orders can hand out the same ids the other way round.
void Comparer::label_new_ids(const Copies::Changes& changes, Labels& labels) const {
  Labels ids;
  for (const auto& [table, rows] : changes) {
    const Names& columns = schema_.tables[table].columns;
    const auto id =
        static_cast<size_t>(std::find(columns.begin(), columns.end(), schema_.tables[table].counter) - columns.begin());
    for (const auto& [row, count] : rows) {
      if (count < 0 || id == columns.size() || ignored_.contains(table)) continue;
      const Names cells = masked(table, row, labels);
      if (cells[id] == "<new>") {
        ids[row[id].data] = fmt::format("<new {} {:04x}>", schema_.tables[table].name, mix(0, join(cells)) & 0xFFFF);
      }
    }
  }
  labels.merge(ids);
}

std::map<size_t, Comparer::Rows> Comparer::normalised(const Copies::Changes& changes, const Labels& labels) const {
  std::map<size_t, Rows> tables;
  for (const auto& [table, rows] : changes) {
    for (const auto& [row, count] : ignored_.contains(table) ? decltype(rows)() : rows) {
      tables[table][masked(table, row, labels)] += count;
    }
  }
  return tables;
}

void Comparer::learn(const Copies::Changes& first, const Copies::Changes& second, Duration span) {
  const Times all = times_in(first, second);
  for (const auto& [place, column] : all) {
    if (std::any_of(column.begin(), column.end(), [](const auto& time) { return time.second != 0; })) {
      clocked_.insert(place);
    }
  }
  std::map<std::tuple<size_t, size_t, std::string>, int> surplus;
  std::map<size_t, int> rows_apart;
  const Labels times = label_times(clocked(all), span);
  for (const auto& [changes, sign] : {std::pair{&first, 1}, {&second, -1}}) {
    for (const auto& [table, rows] : normalised(*changes, times)) {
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
    random_.emplace(table, column);
    learnt_.push_back(schema_.tables[table].name + "." + schema_.tables[table].columns[column]);
  }
  for (const auto& [table, column] : random_) {
    const auto [one, other] = std::pair(gain_in(first, table, column), gain_in(second, table, column));
    if (std::abs(one - other) > most_drift * std::abs(one)) unsteady_.emplace(table, column);
  }
}

std::optional<Comparer::Column> Comparer::short_total(const Copies::Changes& got, const Copies::Changes& wanted) const {
  for (const auto& [table, column] : random_) {
    const double usual = gain_in(wanted, table, column);
    if (usual != 0 && !unsteady_.contains({table, column}) && changes_old_rows(table, wanted) &&
        gain_in(got, table, column) / usual < 1 - 10 * most_drift) {
      return Column{schema_.tables[table].name, schema_.tables[table].columns[column]};
    }
  }
  return std::nullopt;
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

std::vector<Difference> Comparer::compare(const Copies::Changes& got, const Copies::Changes& wanted,
                                          Duration span) const {
  return differences(got, wanted, label_times(clocked(times_in(got, wanted)), span), short_token);
}

bool Comparer::match_loosely(const Copies::Changes& got, const Copies::Changes& wanted, Duration span) const {
  return differences(got, wanted, label_times(times_in(got, wanted), span + std::chrono::minutes(1)), long_token)
      .empty();
}

std::vector<Difference> Comparer::differences(const Copies::Changes& got, const Copies::Changes& wanted,
                                              const Labels& times, size_t shortest_token) const {
  std::map<size_t, Rows> surplus;
  for (const auto& [changes, sign] : {std::pair{&got, 1}, {&wanted, -1}}) {
    Labels labels = times;
    label_uuids(*changes, labels);
    label_shared_tokens(*changes, shortest_token, labels);
    label_new_ids(*changes, labels);
    for (const auto& [table, rows] : normalised(*changes, labels)) {
      for (const auto& [cells, count] : rows) surplus[table][cells] += sign * count;
    }
  }
  std::vector<Difference> found;
  for (auto& [table, rows] : surplus) {
    std::erase_if(rows, [](const auto& row) { return row.second == 0; });
    if (!rows.empty()) found.push_back(describe(table, rows));
  }
  return found;
}

}  // namespace locktest::search
