#pragma once

#include <map>

#include "cli/arguments.hpp"

namespace locktest::cli {

// Closes in on the last value that passes. A value passes only if each of its runs does.
class Bisection {
 public:
  Bisection(Bounds bounds, int repeats) : bounds_(std::move(bounds)), repeats_(std::max(repeats, 3)) {}

  // Absent once the answer stands.
  [[nodiscard]] std::optional<int64_t> next() const;
  void add(int64_t value, const Run& run);

  [[nodiscard]] int runs_at(int64_t value) const { return tried_.contains(value) ? tried_.at(value).runs : 0; }
  [[nodiscard]] Sizing answer() const;

 private:
  struct Tries {
    int runs = 0;
    int failures = 0;
    std::string shortfall;
  };

  // The failing value nearest to the safe end, and the passing one just before it.
  struct Edge {
    std::optional<int64_t> good;
    std::optional<int64_t> bad;
  };

  [[nodiscard]] Edge edge() const;

  Bounds bounds_;
  int repeats_;
  std::map<int64_t, Tries> tried_;
};

}  // namespace locktest::cli
