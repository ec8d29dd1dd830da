#include "database/row_index.hpp"

#include <unordered_map>

namespace locktest {
namespace {

constexpr ptrdiff_t look_ahead = 64;

Hash hash_of_row(std::span<const Value> cells) {
  Hash hash = 0;
  for (const Value& value : cells) hash = mix(hash, value.is_null(), value.data);
  return hash;
}

// The text of a FLOAT has only six digits, so each comes once more as a DOUBLE.
std::string exact_columns(const Schema::Table& table) {
  Names columns;
  for (const auto& name : table.columns) columns.push_back(mysql::quote_name(name));
  for (const auto& name : table.floats) columns.push_back(mysql::quote_name(name) + " + 0e0");
  return join(columns);
}

}  // namespace

RowIndex::RowIndex(mysql::Connection& connection, const Schema::Table& table, std::string copy)
    : connection_(connection), table_(table), copy_(std::move(copy)), columns_(exact_columns(table)) {
  if (copy_.empty()) return;
  connection_.run(fmt::format("SELECT locktest_row, {} FROM {}", columns_, copy_), [&](std::span<const Value> cells) {
    rows_.emplace_back(hash_of_row(cells.subspan(1)), parse_integer(cells[0].data).value_or(0));
  });
}

// Nearly all rows come in the order of the copy. Those that do not are paired up afterwards.
RowIndex::Difference RowIndex::difference() const {
  std::unordered_multimap<Hash, int64_t> passed_over;
  std::vector<std::vector<Value>> unexpected;
  auto next = rows_.begin();
  const std::string sql = fmt::format("SELECT {} FROM {}", columns_, mysql::quote_name(table_.name));
  connection_.run(sql, [&](std::span<const Value> cells) {
    const auto horizon = next + std::min(look_ahead, rows_.end() - next);
    const auto match =
        std::find_if(next, horizon, [hash = hash_of_row(cells)](const auto& row) { return row.first == hash; });
    if (match == horizon) {
      unexpected.emplace_back(cells.begin(), cells.end());
    } else {
      passed_over.insert(next, match);
      next = match + 1;
    }
  });
  passed_over.insert(next, rows_.end());
  Difference found;
  for (auto& row : unexpected) {
    if (const auto twin = passed_over.find(hash_of_row(row)); twin != passed_over.end()) {
      passed_over.erase(twin);
    } else {
      row.resize(table_.columns.size());
      found.added.push_back(std::move(row));
    }
  }
  for (const auto& [hash, number] : passed_over) found.missing.push_back(std::to_string(number));
  return found;
}

}  // namespace locktest
