#pragma once

#include <map>
#include <mutex>

#include "sql/schema.hpp"

namespace locktest {

// The footprints of statements in one schema, each worked out once. Any thread may ask.
class Footprints {
 public:
  explicit Footprints(Schema schema) : schema_(std::move(schema)) {}

  const Footprint& of(const Statement& statement) {
    const std::lock_guard guard(mutex_);
    auto known = known_.find(&statement);
    if (known == known_.end()) known = known_.emplace(&statement, footprint_of(statement, schema_)).first;
    return known->second;
  }

  [[nodiscard]] const Schema& schema() const { return schema_; }

  // Of an operation that can affect any other, and writes no row.
  const Footprint barrier{.everything = true};

 private:
  Schema schema_;
  std::mutex mutex_;
  std::map<const Statement*, Footprint> known_;
};

}  // namespace locktest
