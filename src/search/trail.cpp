#include "search/trail.hpp"

#include "base/pattern.hpp"

namespace locktest::search {
namespace {

constexpr size_t most_rows = 50'000;  // of one table
constexpr size_t most_groups = 9;     // of one variable

// As the 17 of "SKU-0017".
std::optional<int64_t> number_in(std::string_view key) {
  static const Pattern last_digits(R"((\d+)\D*$)");
  return parse_integer(last_digits.find(key).value_or(""));
}

bool has_column(const Schema::Table& table, const std::string& name) {
  return std::any_of(table.columns.begin(), table.columns.end(), [&](const auto& each) { return lower(each) == name; });
}

}  // namespace

const mysql::Reply& Contents::of(const Schema::Table& table) {
  if (tables_.empty()) testbed_.restore_fresh_setup();
  if (const auto known = tables_.find(&table); known != tables_.end()) return known->second;
  Names columns;
  for (const auto& name : table.columns) {
    if (!read_.contains(lower(name))) continue;
    columns.push_back(fmt::format("LEFT({}, 64) AS {}", mysql::quote_name(name), mysql::quote_name(lower(name))));
  }
  return tables_[&table] = testbed_.database.scratch.control().run(
             fmt::format("SELECT {} FROM {} LIMIT {}", join(columns), mysql::quote_name(table.name), most_rows));
}

std::vector<const Schema::Table*> Condition::tables_of(const ColumnName& column) const {
  auto found = tables;
  std::erase_if(found, [&](const auto* table) { return !column.table.empty() && lower(table->name) != column.table; });
  return found;
}

void Trail::follow(const Condition& condition) {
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

RowKinds Trail::kinds() const {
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

std::vector<std::vector<int64_t>> Trail::groups(const std::set<std::string>& compared) const {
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
      auto candidates = sharing_a_cell(rows, leads, i);
      candidates.push_back(named_by_one_row(rows, leads, i));
      for (const auto& values : candidates) {
        if (values.size() > 1 && found.size() < most_groups && !contains(found, values)) found.push_back(values);
      }
    }
  }
  return found;
}

std::vector<std::vector<int64_t>> Trail::sharing_a_cell(const mysql::Reply& rows, const Leads& leads,
                                                        size_t column) const {
  std::map<std::string_view, std::set<int64_t>> by_cell;
  for (const auto& [value, row] : leads.rows) {
    if (!rows.at(row, column).is_null()) by_cell[rows.at(row, column).data].insert(value);
  }
  const auto largest = std::max_element(by_cell.begin(), by_cell.end(),
                                        [](const auto& a, const auto& b) { return a.second.size() < b.second.size(); });
  if (by_cell.empty()) return {};
  std::vector<std::vector<int64_t>> groups{{largest->second.begin(), largest->second.end()}};
  if (largest->second.contains(usual_)) return groups;
  for (auto& [cell, values] : by_cell) {
    if (values.erase(usual_) > 0 && !values.empty()) return {groups[0], {usual_, *values.begin()}};
  }
  return groups;
}

std::vector<int64_t> Trail::named_by_one_row(const mysql::Reply& rows, const Leads& leads, size_t column) const {
  for (const auto& [value, row] : leads.rows) {
    const auto other = value_in(rows.at(row, column));
    if (other && *other != value) return {*other, value};
  }
  return {};
}

std::optional<int64_t> Trail::value_in(const Value& cell) const {
  const auto value = number_in(cell.data);
  return value && *value >= variable_.low && *value <= variable_.high ? value : std::nullopt;
}

const Trail::Leads* Trail::leads_to(const Schema::Table& table) const {
  const auto found = std::find_if(leads_.begin(), leads_.end(), [&](const auto& each) { return each.first == &table; });
  return found == leads_.end() ? nullptr : &found->second;
}

bool Trail::is_new(const Schema::Table& table, const std::string& column) const {
  return leads_to(table) == nullptr && has_column(table, column);
}

size_t Trail::index_in(const Schema::Table& table, const std::string& column) {
  const Names& columns = contents_.of(table).columns;
  return static_cast<size_t>(std::find(columns.begin(), columns.end(), column) - columns.begin());
}

void Trail::start_at(const Schema::Table& table, const std::string& column) {
  if (!is_new(table, column)) return;
  const mysql::Reply& rows = contents_.of(table);
  Leads leads{index_in(table, column)};
  for (size_t row = 0; row < rows.kept_rows(); ++row) {
    if (const auto value = value_in(rows.at(row, leads.key))) leads.rows.emplace_back(*value, row);
  }
  leads_.emplace_back(&table, std::move(leads));
}

void Trail::join_to(const Schema::Table& table, const std::string& column, const Schema::Table& source,
                    const std::string& source_column) {
  if (!is_new(table, column) || leads_to(source) == nullptr || !has_column(source, source_column)) return;
  const mysql::Reply& source_rows = contents_.of(source);
  const size_t source_key = index_in(source, source_column);
  std::map<std::string_view, std::vector<int64_t>> values;
  for (const auto& [value, row] : leads_to(source)->rows) {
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
void Trail::look_up(const Schema::Table& table, const std::string& column, const std::string& literal) {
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

}  // namespace locktest::search
