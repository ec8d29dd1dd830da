#pragma once

#include <set>
#include <string>
#include <vector>

#include "sql/statement.hpp"

namespace locktest {

// What a database holds, as far as it bears on how statements affect each other.
struct Schema {
  struct Key {
    std::string name;
    Names columns;  // in lower case
    bool unique = false;
  };

  struct Reference {
    size_t parent = 0;
    bool cascades = false;
  };

  struct Table {
    std::string name;
    Names columns;  // those that can be written
    std::vector<Key> keys;
    std::vector<Reference> references;
    std::string counter;  // its AUTO_INCREMENT column
    std::string counter_type;
    bool transactional = true;
    bool has_generated_columns = false;
    Names floats;  // the columns of type FLOAT
  };

  // A view, a routine or a trigger.
  struct Code {
    std::string name;
    std::string on_table;  // for a trigger
    Statement body;
    size_t statements = 1;
  };

  std::vector<Table> tables;
  std::vector<Code> code;
  bool has_other_state = false;  // sequences or events, which no copy of the tables holds

  [[nodiscard]] const Table* find(std::string_view name) const;
  [[nodiscard]] std::vector<const Table*> named_in(const Statement& statement) const;
};

// By the index in Schema::tables.
using TableSet = std::set<size_t>;

// What a statement can touch, also through views, routines, triggers and foreign keys. Each set holds the next.
struct Footprint {
  TableSet reads;
  TableSet locks;
  TableSet writes;
  TableSet reshapes;  // rows can come and go
  TableSet numbers;   // new rows show their order, as by AUTO_INCREMENT or a time
  bool everything = false;
  bool uses_session = false;
  bool reads_clock = false;
  bool is_random = false;
  bool skips_locked = false;
  Names long_routines;  // those of several statements, which run as one step
};

Footprint footprint_of(const Statement& statement, const Schema& schema);

// The columns of an index that would spare a locking statement the rows it does not want; none if it has one.
Names missing_index(const Statement& statement, const Schema& schema);

}  // namespace locktest
