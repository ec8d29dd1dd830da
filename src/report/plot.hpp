#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/text.hpp"

namespace locktest::report {

using Show = std::function<std::string(double)>;

// An axis with round ends. It starts at zero unless it is logarithmic.
class Scale {
 public:
  // It turns logarithmic, if it may, where the largest value dwarfs the smallest.
  Scale(const std::vector<double>& values, bool may_be_log, int most_ticks = 5);

  [[nodiscard]] double percent(double value) const;
  [[nodiscard]] bool is_log() const { return ticks_[0] > 0; }
  [[nodiscard]] const std::vector<double>& ticks() const { return ticks_; }

 private:
  std::vector<double> ticks_;
};

struct Plot {
  std::vector<std::vector<std::pair<double, double>>> lines;
  Show show_x;
  Show show_y;
  Names categories;  // for x = 0, 1 and so on, if x is no number
  std::optional<double> limit;
  bool is_measured = false;  // each vertex is a run of its own
  int most_ticks = 5;
  size_t first_colour = 0;
};

// As HTML.
std::string draw(const Plot& plot);

}  // namespace locktest::report
