#pragma once

#include <span>
#include <string>
#include <vector>

#include "scenario/draws.hpp"

namespace locktest {

// What each :name stands for: in one request, in the setup, or in the checks after a run.
class Bindings {
 public:
  // With the parameters and :users.
  Bindings(const Program& program, int64_t users);

  // Forgets all else, for this user's request.
  void start(int64_t user, const Draws& draws);
  void give(Slot slot, Value value);
  // Does nothing if no statement uses the name.
  void give(std::string_view name, Value value);

  // The columns of a first row, which are NULL if `row` is empty.
  void take(const Statement& statement, const Names& columns, std::span<const Value> row);
  // What `before` has read or captured for this user.
  void take_columns_of(const Bindings& earlier);

  // Both throw UsageError for a name with no value, or with two.
  [[nodiscard]] const Value& get(Slot slot, const Location& where) const;
  [[nodiscard]] const Value& get(std::string_view name, const Location& where) const;

  void render(const Statement& statement, std::string& sql) const;
  [[nodiscard]] std::string render(const NameTemplate& name) const;

 private:
  enum class Source : uint8_t { none, given, column, ambiguous, ambiguous_by_star };

  struct Entry {
    Value value;
    Source source = Source::none;
  };

  void reset();

  const Program* program_;
  std::vector<Entry> entries_;
  int64_t users_;
};

}  // namespace locktest
