#include "search/survey.hpp"

#include "base/pattern.hpp"
#include "search/row_kinds.hpp"
#include "sql/equalities.hpp"
#include "sql/usage.hpp"

namespace locktest::search {
namespace {

constexpr size_t most_rows = 50'000;  // of one table
constexpr size_t most_paired_kinds = 6;
constexpr size_t most_groups = 6;  // of one variable

// As the 17 of "SKU-0017".
std::optional<int64_t> number_in(std::string_view key) {
  static const Pattern last_digits(R"((\d+)\D*$)");
  return parse_integer(last_digits.find(key).value_or(""));
}

// The rows of the fresh setup, in the columns that the requests look at.
class Contents {
 public:
  Contents(Testbed& testbed, std::set<std::string> read) : testbed_(testbed), read_(std::move(read)) {}

  const mysql::Reply& of(const Schema::Table& table) {
    if (tables_.empty()) testbed_.serve_in_turn({}, {});
    if (const auto known = tables_.find(&table); known != tables_.end()) return known->second;
    Names columns;
    for (const auto& name : table.columns) {
      if (!read_.contains(lower(name))) continue;
      columns.push_back(fmt::format("LEFT({}, 64) AS {}", mysql::quote_name(name), mysql::quote_name(lower(name))));
    }
    return tables_[&table] = testbed_.database.scratch.control().run(
               fmt::format("SELECT {} FROM {} LIMIT {}", join(columns), mysql::quote_name(table.name), most_rows));
  }

 private:
  Testbed& testbed_;
  std::set<std::string> read_;
  std::map<const Schema::Table*, mysql::Reply> tables_;
};

struct Condition {
  Equality equality;
  std::vector<const Schema::Table*> tables;  // that its statement names

  [[nodiscard]] std::vector<const Schema::Table*> tables_of(const ColumnName& column) const {
    auto found = tables;
    std::erase_if(found,
                  [&](const auto* table) { return !column.table.empty() && lower(table->name) != column.table; });
    return found;
  }
};

bool has_column(const Schema::Table& table, const std::string& name) {
  return std::any_of(table.columns.begin(), table.columns.end(), [&](const auto& each) { return lower(each) == name; });
}

// Follows one variable, which was `usual` in the requests that were seen, from table to table.
class Trail {
 public:
  Trail(Contents& contents, const Variable& variable, int64_t usual)
      : contents_(contents), variable_(variable), usual_(usual) {}

  void follow(const Condition& condition) {
    const auto& [column, other, literals] = condition.equality;
    for (const Schema::Table* table : condition.tables_of(column)) {
      for (const Schema::Table* joined : condition.tables_of(other)) {
        join_to(*table, column.name, *joined, other.name);
        join_to(*joined, other.name, *table, column.name);
      }
      for (const auto& literal : literals) {
        if (number_in(literal) == usual_) start_at(*table, column.name);
        look_up(*table, column.name, literal);
      }
    }
  }

  [[nodiscard]] RowKinds kinds() const {
    RowKinds kinds;
    for (const auto& [table, leads] : leads_) {
      const mysql::Reply& rows = contents_.of(*table);
      std::vector<size_t> telling;
      for (size_t i = 0; i < rows.columns.size(); ++i) {
        const auto identifies = [&](const auto& key) { return key.unique && contains(key.columns, rows.columns[i]); };
        if (i != leads.key && std::none_of(table->keys.begin(), table->keys.end(), identifies)) telling.push_back(i);
      }
      std::vector<std::pair<int64_t, std::vector<Value>>> found;
      for (const auto& [value, row] : leads.rows) {
        auto& cells = found.emplace_back(value, std::vector<Value>()).second;
        for (const size_t column : telling) cells.push_back(rows.at(row, column));
      }
      kinds.add(found);
    }
    return kinds;
  }

  // By the columns that a condition compares, or takes a literal from.
  [[nodiscard]] std::vector<std::vector<int64_t>> groups(const std::set<std::string>& compared) const {
    std::vector<std::vector<int64_t>> found;
    for (const auto& [table, leads] : leads_) {
      const mysql::Reply& rows = contents_.of(*table);
      for (size_t i = 0; i < rows.columns.size(); ++i) {
        const auto is_taken = [&](const auto& lead) {
          return lead.first == usual_ && compared.contains(rows.at(lead.second, i).data);
        };
        const bool is_used =
            compared.contains(rows.columns[i]) || std::any_of(leads.rows.begin(), leads.rows.end(), is_taken);
        if (!is_used) continue;
        for (auto& values : {sharing_a_cell(rows, leads, i), named_by_one_row(rows, leads, i)}) {
          if (values.size() > 1 && found.size() < most_groups && !contains(found, values)) found.push_back(values);
        }
      }
    }
    return found;
  }

 private:
  struct Leads {
    size_t key = 0;
    std::vector<std::pair<int64_t, size_t>> rows;  // each with the value that leads to it
  };

  // As the members of the largest family.
  static std::vector<int64_t> sharing_a_cell(const mysql::Reply& rows, const Leads& leads, size_t column) {
    std::map<std::string_view, std::set<int64_t>> by_cell;
    for (const auto& [value, row] : leads.rows) {
      if (!rows.at(row, column).is_null()) by_cell[rows.at(row, column).data].insert(value);
    }
    const auto largest = std::max_element(
        by_cell.begin(), by_cell.end(), [](const auto& a, const auto& b) { return a.second.size() < b.second.size(); });
    return by_cell.empty() ? std::vector<int64_t>() : std::vector(largest->second.begin(), largest->second.end());
  }

  // As two drugs that must not be combined.
  [[nodiscard]] std::vector<int64_t> named_by_one_row(const mysql::Reply& rows, const Leads& leads,
                                                      size_t column) const {
    for (const auto& [value, row] : leads.rows) {
      const auto other = value_in(rows.at(row, column));
      if (other && *other != value) return {*other, value};
    }
    return {};
  }

  [[nodiscard]] std::optional<int64_t> value_in(const Value& cell) const {
    const auto value = number_in(cell.data);
    return value && *value >= variable_.low && *value <= variable_.high ? value : std::nullopt;
  }

  [[nodiscard]] auto leads_to(const Schema::Table& table) const {
    return std::find_if(leads_.begin(), leads_.end(), [&](const auto& each) { return each.first == &table; });
  }

  [[nodiscard]] bool is_new(const Schema::Table& table, const std::string& column) const {
    return leads_to(table) == leads_.end() && has_column(table, column);
  }

  size_t index_in(const Schema::Table& table, const std::string& column) {
    const Names& columns = contents_.of(table).columns;
    return static_cast<size_t>(std::find(columns.begin(), columns.end(), column) - columns.begin());
  }

  void start_at(const Schema::Table& table, const std::string& column) {
    if (!is_new(table, column)) return;
    const mysql::Reply& rows = contents_.of(table);
    Leads leads{index_in(table, column)};
    for (size_t row = 0; row < rows.kept_rows(); ++row) {
      if (const auto value = value_in(rows.at(row, leads.key))) leads.rows.emplace_back(*value, row);
    }
    leads_.emplace_back(&table, std::move(leads));
  }

  void join_to(const Schema::Table& table, const std::string& column, const Schema::Table& source,
               const std::string& source_column) {
    if (!is_new(table, column) || leads_to(source) == leads_.end() || !has_column(source, source_column)) return;
    const mysql::Reply& source_rows = contents_.of(source);
    const size_t source_key = index_in(source, source_column);
    std::map<std::string_view, std::vector<int64_t>> values;
    for (const auto& [value, row] : leads_to(source)->second.rows) {
      values[source_rows.at(row, source_key).data].push_back(value);
    }
    const mysql::Reply& rows = contents_.of(table);
    Leads leads{index_in(table, column)};
    for (size_t row = 0; row < rows.kept_rows() && leads.rows.size() < 2 * most_rows; ++row) {
      for (const int64_t value : values[rows.at(row, leads.key).data]) leads.rows.emplace_back(value, row);
    }
    leads_.emplace_back(&table, std::move(leads));
  }

  // The request may have taken the literal from a row that it had read.
  void look_up(const Schema::Table& table, const std::string& column, const std::string& literal) {
    if (!is_new(table, column)) return;
    for (const auto& [source, leads] : leads_) {
      const mysql::Reply& rows = contents_.of(*source);
      for (const auto& [value, row] : leads.rows) {
        for (size_t i = 0; i < rows.columns.size() && value == usual_; ++i) {
          if (rows.at(row, i).data == literal) return join_to(table, column, *source, rows.columns[i]);
        }
      }
    }
  }

  Contents& contents_;
  const Variable& variable_;
  int64_t usual_;
  std::vector<std::pair<const Schema::Table*, Leads>> leads_;
};

std::vector<Condition> conditions_in(const Events& history, const Schema& schema, std::set<std::string>& read) {
  std::vector<Condition> conditions;
  for (const Event& event : history) {
    if (!event.answers_sql() || !event.operation.statement->reads_table()) continue;
    read.merge(usage_of(*event.operation.statement, schema).read);
    const auto tables = schema.named_in(*event.operation.statement);
    // A join comes before the WHERE that it hangs from.
    auto equalities = equalities_in(event.operation.text);
    std::stable_partition(equalities.begin(), equalities.end(),
                          [](const auto& each) { return !each.literals.empty(); });
    for (auto& equality : equalities) {
      read.insert({equality.column.name, equality.other.name});
      conditions.push_back({std::move(equality), tables});
    }
  }
  return conditions;
}

}  // namespace

Survey survey(Testbed& testbed, const CaseMaker& maker) {
  const std::vector<Variable>& variables = testbed.program.variables;
  std::set<std::string> read;
  std::map<const Path*, std::vector<Condition>> conditions;
  std::map<size_t, std::vector<const Path*>> users_of;  // by variable
  for (const Path& path : maker.paths()) {
    for (size_t i = 0; i < variables.size(); ++i) {
      if (!maker.uses(path, i) || variables[i].span() <= std::ssize(maker.raced_values(i))) continue;
      users_of[i].push_back(&path);
      if (conditions.contains(&path)) continue;
      conditions[&path] =
          conditions_in(testbed.run(maker.alike(path), in_turn({0}), {0}).history, testbed.schema(), read);
    }
  }
  Contents contents(testbed, read);
  Survey found;
  for (const auto& [variable, paths] : users_of) {
    Trail trail(contents, variables[variable], maker.alike(*paths[0]).draws[0].variables[variable]);
    std::set<std::string> compared;
    for (const Path* path : paths) {
      for (const Condition& condition : conditions[path]) {
        trail.follow(condition);
        const auto& [column, other, literals] = condition.equality;
        compared.insert({column.name, other.name});
        compared.insert(literals.begin(), literals.end());
      }
    }
    compared.erase("");
    for (const auto& values : trail.groups(compared)) found.groups.push_back({variable, values});
    const RowKinds kinds = trail.kinds();
    const std::vector<int64_t> unlike = kinds.choose({});
    for (size_t i = 1; i < std::min(unlike.size(), most_paired_kinds); ++i) {
      for (size_t j = 0; j < i; ++j) found.groups.push_back({variable, {unlike[j], unlike[i]}});
    }
    for (const int64_t value : kinds.choose(maker.raced_values(variable))) {
      for (Case& each : maker.meeting_at(variable, value)) found.cases.push_back(std::move(each));
    }
  }
  return found;
}

}  // namespace locktest::search
