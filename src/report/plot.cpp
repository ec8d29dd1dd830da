#include "report/plot.hpp"

#include <fmt/format.h>

#include <cmath>

#include "report/escape.hpp"

namespace locktest::report {

Scale::Scale(const std::vector<double>& values, bool may_be_log, int most_ticks) {
  double top = 0;
  for (const double value : values) top = std::max(top, value);
  if (top <= 0) top = 1;
  double bottom = top;
  for (const double value : values) bottom = value > 0 ? std::min(bottom, value) : bottom;
  constexpr double dwarfing = 40;
  if (may_be_log && top > bottom * dwarfing) {
    ticks_ = {std::pow(10, std::floor(std::log10(bottom / 1.5)))};
    while (ticks_.back() < top) ticks_.push_back(ticks_.back() * 10);
    return;
  }
  const double least = top / most_ticks;
  const double decade = std::pow(10, std::floor(std::log10(least)));
  double step = decade * 10;
  for (const double factor : {5, 2, 1}) step = decade * factor >= least ? decade * factor : step;
  ticks_ = {0};
  while (ticks_.back() < top) ticks_.push_back(step * static_cast<double>(ticks_.size()));
}

double Scale::percent(double value) const {
  if (!is_log()) return 100 * value / ticks_.back();
  return 100 * std::log(std::max(value / ticks_[0], 1.0)) / std::log(ticks_.back() / ticks_[0]);
}

// The plot stretches with the page, so its labels are HTML around it.
std::string draw(const Plot& plot) {
  std::vector<double> xs;
  std::vector<double> ys{plot.limit.value_or(0)};
  for (const auto& line : plot.lines) {
    for (const auto& [x, y] : line) {
      xs.push_back(x);
      ys.push_back(y);
    }
  }
  const Scale across(xs, plot.is_measured && plot.categories.empty(), plot.most_ticks);
  const Scale up(ys, plot.is_measured, plot.most_ticks);
  std::string paths;
  std::string labels;
  const auto rule = [&](double y, std::string_view path, std::string_view label, const std::string& text) {
    paths += fmt::format(R"(<path class="{}" d="M0 {:.2f}H100"/>)", path, 100 - up.percent(y));
    labels += fmt::format(R"(<span class="{}" style="top:{:.2f}%">{}</span>)", label, 100 - up.percent(y), text);
  };
  for (const double y : up.ticks()) rule(y, "rule", "y", plot.show_y(y));
  if (plot.limit) rule(*plot.limit, "limit", "limit", "threshold " + plot.show_y(*plot.limit));
  for (const double x : across.ticks()) {
    const auto place = static_cast<size_t>(x);
    if (!plot.categories.empty() && (x != std::floor(x) || place >= plot.categories.size())) continue;
    labels += fmt::format(R"(<span class="x" style="left:{:.2f}%">{}</span>)", across.percent(x),
                          escape_markup(plot.categories.empty() ? plot.show_x(x) : plot.categories[place]));
  }
  for (size_t i = 0; i < plot.lines.size(); ++i) {
    std::string vertices;
    std::string dots;
    for (const auto& [x, y] : plot.lines[i]) {
      const std::string vertex = fmt::format("{:.2f},{:.2f} ", across.percent(x), 100 - up.percent(y));
      vertices += vertex;
      if (plot.is_measured) dots += fmt::format("M{}h0", vertex);
    }
    paths += fmt::format(R"(<polyline class="s{}" points="{}"/>)", plot.first_colour + i, vertices);
    if (!dots.empty()) paths += fmt::format(R"(<path class="dot s{}" d="{}"/>)", plot.first_colour + i, dots);
  }
  return fmt::format(
      R"(<div class="plot"><svg role="img" viewBox="0 0 100 100" preserveAspectRatio="none">{}</svg>{}</div>)", paths,
      labels);
}

}  // namespace locktest::report
