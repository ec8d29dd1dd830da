#include "database/schema_reader.hpp"

#include <map>

#include "sql/outline.hpp"

namespace locktest {
namespace {

// Only statements that touch data count: declaring a variable is no step.
size_t count_statements(const std::string& body) {
  const std::string program = "CREATE PROCEDURE p() " + body;
  const Tokens tokens(program, true);
  size_t count = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const bool writes = tokens[i].is_any({"insert", "update", "delete", "replace", "call"}) && !tokens[i + 1].is("(") &&
                        !tokens[i - 1].is_any({"for", "key"});
    if (writes) ++count;
  }
  for (const auto& part : outline_of(tokens).parts) {
    const bool reads = std::any_of(tokens.begin() + static_cast<ptrdiff_t>(part.first),
                                   tokens.begin() + static_cast<ptrdiff_t>(part.end),
                                   [](const Token& token) { return token.is("from"); });
    if (reads && !tokens[part.first].is_any({"insert", "update", "delete", "replace"})) ++count;
  }
  // A condition that reads a table, as in IF EXISTS (SELECT ...).
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is_any({"if", "while"}) && tokens[i + 1].is_any({"exists", "not", "("}) && count == 1) ++count;
  }
  return count;
}

}  // namespace

Schema read_schema(mysql::Scratch& scratch) {
  const auto for_each_row = [&](std::string_view query, const std::function<void(const Names&)>& visit) {
    const mysql::Reply& reply =
        scratch.control().run(fmt::format(fmt::runtime(query), mysql::quote_text(scratch.name())));
    for (size_t row = 0; row < reply.kept_rows(); ++row) {
      Names cells;
      for (size_t i = 0; i < reply.columns.size(); ++i) cells.push_back(reply.at(row, i).data);
      visit(cells);
    }
  };
  Schema schema;
  std::map<std::string, size_t> places;
  for_each_row(
      "SELECT table_name, table_type, engine FROM information_schema.tables WHERE table_schema = {} ORDER BY 1",
      [&](const Names& row) {
        schema.has_other_state |= row[1] == "SEQUENCE" || row[1] == "SYSTEM VERSIONED";
        if (row[1] != "BASE TABLE") return;
        places[row[0]] = schema.tables.size();
        schema.tables.push_back({.name = row[0], .transactional = row[2] == "InnoDB"});
      });
  const auto for_each_of_tables = [&](std::string_view query,
                                      const std::function<void(Schema::Table&, const Names&)>& visit) {
    for_each_row(query, [&](const Names& row) {
      if (places.contains(row[0])) visit(schema.tables[places[row[0]]], row);
    });
  };
  for_each_of_tables(
      "SELECT table_name, column_name, extra, data_type, generation_expression <> '' FROM information_schema.columns "
      "WHERE table_schema = {} ORDER BY ordinal_position",
      [](Schema::Table& table, const Names& row) {
        if (row[4] == "1") {
          table.has_generated_columns = true;
          return;
        }
        table.columns.push_back(row[1]);
        if (row[3] == "float") table.floats.push_back(row[1]);
        if (row[2].find("auto_increment") != std::string::npos) {
          std::tie(table.counter, table.counter_type) = std::tie(row[1], row[3]);
        }
      });
  for_each_of_tables(
      "SELECT table_name, index_name, column_name, non_unique FROM information_schema.statistics WHERE table_schema = "
      "{} ORDER BY table_name, index_name, seq_in_index",
      [](Schema::Table& table, const Names& row) {
        if (table.keys.empty() || table.keys.back().name != row[1]) table.keys.push_back({row[1], {}, row[3] == "0"});
        table.keys.back().columns.push_back(lower(row[2]));
      });
  for_each_of_tables(
      "SELECT table_name, referenced_table_name, update_rule NOT IN ('RESTRICT', 'NO ACTION') OR delete_rule NOT IN "
      "('RESTRICT', 'NO ACTION') FROM information_schema.referential_constraints WHERE constraint_schema = {}",
      [&](Schema::Table& table, const Names& row) {
        if (places.contains(row[1])) table.references.push_back({places[row[1]], row[2] == "1"});
      });
  for_each_row("SELECT table_name, view_definition FROM information_schema.views WHERE table_schema = {}",
               [&](const Names& row) {
                 schema.code.push_back({row[0], "", classified_body(row[1])});
               });
  for_each_row(
      "SELECT trigger_name, event_object_table, action_statement FROM information_schema.triggers WHERE trigger_schema "
      "= {} ORDER BY action_order",
      [&](const Names& row) {
        schema.code.push_back({row[0], row[1], classified_body(row[2])});
      });
  for_each_row(
      "SELECT routine_name, routine_definition, routine_type FROM information_schema.routines WHERE routine_schema = "
      "{}",
      [&](const Names& row) {
        schema.code.push_back(
            {row[0], "", classified_body(row[1]), row[2] == "PROCEDURE" ? count_statements(row[1]) : 1});
      });
  for_each_row("SELECT 1 FROM information_schema.events WHERE event_schema = {}",
               [&](const Names& /*row*/) { schema.has_other_state = true; });
  return schema;
}

}  // namespace locktest
