#include "report/charts.hpp"

#include <fmt/format.h>

#include <cmath>
#include <functional>

#include "report/document.hpp"
#include "report/escape.hpp"
#include "report/grid.hpp"
#include "report/plot.hpp"

namespace locktest::report {
namespace {

// More than this many bars, lines or small charts cannot be read.
constexpr size_t most_bars = 60;
constexpr size_t most_lines = 8;
constexpr size_t most_small_charts = 24;

using Figure = std::function<double(const Point&)>;

std::string show_rate(double rate) { return fmt::format("{:.{}f}/s", rate, rate < 10 ? 1 : 0); }
std::string show_number(double number) { return fmt::format("{:g}", number); }
std::string show_time(double seconds) { return seconds == 0 ? "0" : show_seconds(seconds); }
double success_rate(const Point& point) { return point.success_rate().median; }
double p99_seconds(const Point& point) { return point.p99_seconds().median; }

std::string section(std::string_view title, const std::string& content) {
  return fmt::format("<section><h2>{}</h2>{}</section>\n", title, content);
}

std::string legend(const Names& names) {
  std::string html;
  for (size_t i = 0; i < names.size(); ++i) {
    html += fmt::format(R"(<span><i class="s{}"></i>{}</span>)", i, escape_markup(names[i]));
  }
  return "<p class=\"legend\">" + html + "</p>";
}

std::string bar_row(const std::string& label, const std::string& segments, const std::string& value) {
  return fmt::format(R"(<span>{}</span><span class="bar">{}</span><span class="number">{}</span>)",
                     escape_markup(label), segments, value);
}

struct Bar {
  std::string label;
  double value = 0;
  const Point* point = nullptr;
};

std::string bars(const std::vector<Bar>& all, const Show& show) {
  std::vector<double> values(all.size());
  std::transform(all.begin(), all.end(), values.begin(), [](const Bar& bar) { return bar.value; });
  const Scale scale(values, true);
  std::string rows;
  for (const auto& [label, value, point] : all) {
    const std::string verdict = name_of(point->worst().verdict);
    const bool missed = point->missed_gate() != nullptr;
    const std::string remark = missed ? "MISSED" : verdict;
    rows += bar_row(label,
                    fmt::format(R"(<i class="{}" title="{}" style="width:{:.2f}%"></i>)", missed ? "violated" : verdict,
                                remark, scale.percent(value)),
                    show(value) + (remark == "ok" ? "" : " <small>" + remark + "</small>"));
  }
  return fmt::format(R"(<div class="bars">{}</div>{})", rows, scale.is_log() ? "<small>log scale</small>" : "");
}

std::string point_bars(const std::vector<Point>& points, const Figure& figure, const Show& show) {
  std::vector<Bar> all;
  all.reserve(points.size());
  for (const auto& point : points) all.push_back({point.worst().label(), figure(point), &point});
  return bars(all, show);
}

std::string endpoint_bars(const std::vector<Point>& points) {
  std::vector<Bar> all;
  for (const auto& point : points) {
    const Run& run = point.worst();
    for (size_t i = 0; run.load && i < run.load->endpoints.size(); ++i) {
      const EndpointFigures& endpoint = run.load->endpoints[i];
      all.push_back({fmt::format("{}: {}", run.label(), endpoint.name), endpoint.latency.at("p99") / 1000, &point});
    }
  }
  return all.empty() || all.size() > most_bars ? "" : section("p99 latency of each endpoint", bars(all, show_seconds));
}

std::string time_shares(const std::vector<Point>& points) {
  const Names names{"pool wait", "lock wait", "SQL", "commit", "sleep"};
  std::string rows;
  for (const auto& point : points) {
    std::vector<double> means;
    double total = 1e-12;
    for (size_t i = 0; i < names.size(); ++i) {
      const auto mean = [i](const Run&, const Load& load) {
        return to_seconds(load.phases[i]) / static_cast<double>(std::max<int64_t>(load.latency.count, 1));
      };
      total += means.emplace_back(point.spread(mean).median);
    }
    std::string segments;
    for (size_t i = 0; i < names.size(); ++i) {
      segments += fmt::format(R"(<i class="s{}" title="{} {}" style="width:{:.2f}%"></i>)", i, names[i],
                              show_seconds(means[i]), 100 * means[i] / total);
    }
    rows += bar_row(point.worst().label(), segments, show_seconds(total));
  }
  return legend(names) + "<div class=\"bars\">" + rows + "</div>";
}

std::string over_time(const std::vector<Point>& points) {
  std::string cards;
  for (size_t i = 0; i < std::min(points.size(), most_small_charts); ++i) {
    const Run& run = points[i].worst();
    if (!run.load) continue;
    const Activity& activity = run.load->activity;
    Plot completions{.lines = {{{0, 0}}, {{0, 0}}}, .show_x = show_time, .show_y = show_number, .most_ticks = 2};
    Plot connections{.lines = {{}}, .show_x = show_time, .show_y = show_number, .most_ticks = 2, .first_colour = 2};
    double at = 0;
    for (const auto& slice : activity.slices()) {
      connections.lines[0].emplace_back(at, slice.connections);
      at += to_seconds(activity.slice_length());
      completions.lines[0].emplace_back(at, completions.lines[0].back().second + static_cast<double>(slice.successes));
      completions.lines[1].emplace_back(at, completions.lines[1].back().second + static_cast<double>(slice.failures));
    }
    cards +=
        fmt::format("<div><h3>{}</h3>{}{}</div>", escape_markup(run.label()), draw(completions), draw(connections));
  }
  return legend({"successes so far", "failures so far", "connections in use"}) + "<div class=\"cards\">" + cards +
         "</div>";
}

// In the chart's own unit.
std::optional<double> limit_on(const Grid& grid, const std::string& metric) {
  for (const auto& row : grid.points) {
    if (row[0] == nullptr) continue;
    for (const auto& gate : row[0]->worst().gates) {
      if (gate.metric == metric) return metric == "p99" ? gate.limit / 1000 : gate.limit;
    }
  }
  return std::nullopt;
}

std::string sweep_lines(const Grid& grid, const Figure& figure, const Show& show, const std::string& metric) {
  Plot plot{.show_x = show_number, .show_y = show, .limit = limit_on(grid, metric), .is_measured = true};
  const bool numeric = std::all_of(grid.columns.begin(), grid.columns.end(),
                                   [](const auto& each) { return parse_number(each).has_value(); });
  if (!numeric) plot.categories = grid.columns;
  for (const auto& row : grid.points) {
    auto& line = plot.lines.emplace_back();
    for (size_t i = 0; i < row.size(); ++i) {
      if (row[i] != nullptr) {
        line.emplace_back(numeric ? *parse_number(grid.columns[i]) : static_cast<double>(i), figure(*row[i]));
      }
    }
    std::sort(line.begin(), line.end());
  }
  Names names;
  for (const auto& row : grid.rows) names.push_back(grid.row_axis + " = " + row);
  return (grid.row_axis.empty() ? "" : legend(names)) + draw(plot) + "<p class=\"axis\">" +
         escape_markup(grid.column_axis) + "</p>";
}

std::string heat_map(const Grid& grid, const std::vector<Point>& points) {
  double hottest = 1e-9;
  for (const auto& point : points) hottest = std::max(hottest, success_rate(point));
  std::string html = fmt::format(R"(<div class="scroll"><table class="heat"><tr><th>{} \ {}</th>)",
                                 escape_markup(grid.row_axis), escape_markup(grid.column_axis));
  for (const auto& column : grid.columns) html += "<th>" + escape_markup(column) + "</th>";
  for (size_t row = 0; row < grid.rows.size(); ++row) {
    html += "</tr><tr><th>" + escape_markup(grid.rows[row]) + "</th>";
    for (const Point* point : grid.points[row]) {
      html += point == nullptr ? "<td></td>"
                               : fmt::format(R"(<td style="--heat:{:.2f}">{}<br><small class="{}">{}</small></td>)",
                                             success_rate(*point) / hottest, show_rate(success_rate(*point)),
                                             name_of(point->worst().verdict), point->verdict());
    }
  }
  return html + "</tr></table></div>";
}

std::string sweep_charts(Names axes, const std::vector<Point>& points) {
  // Strategies have no order, so they are the lines and not the x axis.
  std::stable_partition(axes.begin(), axes.end(), [](const std::string& axis) { return axis == "strategy"; });
  if (axes.empty() || is_one_of(axes.back(), {"strategy", "scenario"})) return "";
  const Grid grid = make_grid(axes, points);
  if (grid.rows.size() > most_lines) return section("Successes a second over the grid", heat_map(grid, points));
  return "<div class=\"pair\">" +
         section("Successes a second along the sweep",
                 sweep_lines(grid, success_rate, show_rate, "success_throughput")) +
         section("p99 latency along the sweep", sweep_lines(grid, p99_seconds, show_time, "p99")) + "</div>";
}

}  // namespace

std::string charts(const Report& report) {
  if (report.command == Command::explore || report.runs.empty()) return "";
  const std::vector<Point> points = points_of(report);
  std::string html = sweep_charts(report.axes, points);
  if (points.size() > most_bars) return html;
  if (points.size() > 1 && html.empty()) {
    html += "<div class=\"pair\">" + section("Successes a second", point_bars(points, success_rate, show_rate)) +
            section("p99 latency", point_bars(points, p99_seconds, show_seconds)) + "</div>";
  }
  return html + endpoint_bars(points) + section("Where the time of a request went", time_shares(points)) +
         section("Completions and pool use over time", over_time(points));
}

}  // namespace locktest::report
