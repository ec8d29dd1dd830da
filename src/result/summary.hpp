#pragma once

#include <functional>
#include <string>
#include <vector>

#include "result/result.hpp"

namespace locktest {

struct Spread {
  double median = 0;
  double low = 0;
  double high = 0;
};

// The repeats of one setting of a load command. It refers into the report.
struct Point {
  std::vector<const Run*> runs;

  // The first run with the worst verdict.
  [[nodiscard]] const Run& worst() const;

  // Of the first run that cannot be recommended, if there is one.
  [[nodiscard]] std::string shortfall() const;
  [[nodiscard]] const Gate* missed_gate() const;

  // "ok", or "violated in 2 of 10".
  [[nodiscard]] std::string verdict() const;

  [[nodiscard]] Spread spread(const std::function<double(const Run&, const Load&)>& figure) const;
  [[nodiscard]] Spread success_rate() const;
  [[nodiscard]] Spread p99_seconds() const;

  // The median count of each outcome, rounded up.
  [[nodiscard]] Tally typical_tally() const;
};

std::vector<Point> points_of(const Report& report);

// How each further scenario does beside the first, under the same strategy.
Names changes(const std::vector<Point>& points);

// Names the fastest point that has no shortfall, and says whether its lead can be trusted.
std::string conclusion(const std::vector<Point>& points);

}  // namespace locktest
