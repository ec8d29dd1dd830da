#include "report/document.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "report/grid.hpp"
#include "result/summary.hpp"
#include "result/verdict.hpp"

namespace locktest::report {
namespace {

// A sweep can go wrong in a thousand points for one reason.
constexpr size_t most_details = 30;

std::string with_spread(const Spread& spread, const std::function<std::string(double)>& show) {
  if (show(spread.low) == show(spread.high)) return show(spread.median);
  return fmt::format("{} ({}..{})", show(spread.median), show(spread.low), show(spread.high));
}

std::string show_count(double count) {
  return fmt::format("{:.{}f}", count, count < 10 && count != static_cast<int>(count) ? 1 : 0);
}

// "remaining" where the scenario observes it, else its first column.
std::string headline_column(const std::vector<Point>& points) {
  for (const auto& point : points) {
    const Fields& observed = point.worst().inspection.observed;
    if (!observed.empty()) return find_field(observed, "remaining") != nullptr ? "remaining" : observed[0].first;
  }
  return "";
}

// The median, as the server wrote it.
std::string observed_in(const Point& point, const std::string& column) {
  std::multimap<double, std::string> values;
  for (const Run* run : point.runs) {
    if (const Value* value = find_field(run->inspection.observed, column)) {
      values.emplace(parse_number(value->data).value_or(0), value->shown());
    }
  }
  return values.empty() ? "" : std::next(values.begin(), static_cast<ptrdiff_t>(values.size() / 2))->second;
}

Cell gates_of(const Point& point) {
  if (const Gate* missed = point.missed_gate()) return {"MISSED " + missed->text, Verdict::violated};
  return point.worst().gates.empty() ? Cell() : Cell{"passed", Verdict::ok};
}

std::vector<Cell> row_of(const Point& point, const std::string& observed) {
  const Run& worst = point.worst();
  const Spread skipped = point.spread([](const Run&, const Load& load) { return load.skipped_seconds; });
  const std::string wall =
      with_spread(point.spread([](const Run&, const Load& load) { return load.wall_seconds; }), show_seconds);
  std::vector<Cell> row{
      {worst.label()},
      {point.verdict(), worst.verdict},
      {with_spread(point.spread([](const Run& run, const Load&) { return static_cast<double>(run.tally.successes()); }),
                   show_count)},
      {point.typical_tally().list({OutcomeKind::refusal, OutcomeKind::technical})},
      {skipped.median > 0 ? fmt::format("{} ({} skipped)", wall, show_seconds(skipped.median)) : wall},
      {with_spread(point.success_rate(), show_count)},
      {with_spread(point.p99_seconds(), show_seconds)},
      {show_count(point.spread([](const Run&, const Load& load) { return load.activity.most_connections(); }).high)}};
  if (!observed.empty()) row.insert(row.begin() + 4, {observed_in(point, observed)});
  return row;
}

Table comparison(const std::vector<Point>& points) {
  Table table{{"strategy", "verdict", "successes", "failures", "wall time", "successes/s", "p99", "connections"},
              {false, false, true, false, true, true, true, true}};
  const std::string observed = headline_column(points);
  if (!observed.empty()) {
    table.header.insert(table.header.begin() + 4, observed);
    table.numeric.insert(table.numeric.begin() + 4, true);
  }
  for (const auto& point : points) table.rows.push_back(row_of(point, observed));
  if (std::all_of(points.begin(), points.end(), [](const Point& each) { return each.worst().gates.empty(); })) {
    return table;
  }
  table.header.insert(table.header.begin() + 2, "gates");
  table.numeric.insert(table.numeric.begin() + 2, false);
  for (size_t i = 0; i < points.size(); ++i) table.rows[i].insert(table.rows[i].begin() + 2, gates_of(points[i]));
  return table;
}

// Under a set rate all serve alike, and only their latency tells them apart.
bool is_paced(const Run& run) { return run.load && run.load->arrivals; }

Table matrix(const Grid& grid) {
  Table table{{grid.row_axis + " \\ " + grid.column_axis}, {false}};
  table.header.insert(table.header.end(), grid.columns.begin(), grid.columns.end());
  table.numeric.resize(table.header.size(), true);
  for (size_t row = 0; row < grid.rows.size(); ++row) {
    auto& cells = table.rows.emplace_back(1, Cell{grid.rows[row]});
    for (const Point* point : grid.points[row]) {
      if (point == nullptr) {
        cells.push_back({"-"});
        continue;
      }
      const Run& worst = point->worst();
      const std::string skipped = worst.load && worst.load->skipped_seconds > 0 ? "*" : "";
      const bool missed = point->missed_gate() != nullptr;
      const std::string figure =
          is_paced(worst) ? show_seconds(point->p99_seconds().median) : show_count(point->success_rate().median) + "/s";
      cells.push_back({fmt::format("{}{} {}{}", point->verdict(), missed ? " MISSED" : "", figure, skipped),
                       missed ? Verdict::violated : worst.verdict});
    }
  }
  return table;
}

std::string matrix_legend(const Report& report) {
  double wall = 0;
  double skipped = 0;
  for (const auto& run : report.runs) {
    if (!run.load || run.load->skipped_seconds == 0) continue;
    wall += run.load->wall_seconds;
    skipped += run.load->skipped_seconds;
  }
  const std::string legend =
      fmt::format("Each cell has the verdict and {}.", is_paced(report.runs[0]) ? "the p99" : "the successes a second");
  return skipped == 0 ? legend
                      : fmt::format("{} * Of these runs' {} of wall time, {} of idle waiting was skipped.", legend,
                                    show_seconds(wall), show_seconds(skipped));
}

Facts missed_gates(const std::vector<Point>& points) {
  Facts facts;
  size_t count = 0;
  for (const auto& point : points) {
    const Gate* gate = point.missed_gate();
    if (gate == nullptr || ++count > most_details) continue;
    facts.lines.emplace_back(point.worst().label(),
                             Cell{fmt::format("MISSED {} ({})", gate->text, gate->actual), Verdict::violated});
  }
  if (count > most_details) facts.lines.emplace_back("", Cell{fmt::format("and {} more", count - most_details)});
  return facts;
}

void add_endpoints(const std::vector<Point>& points, Document& document) {
  std::vector<const Run*> runs;
  for (size_t i = 0; i < std::min(points.size(), most_details); ++i) runs.push_back(&points[i].worst());
  if (Table table = endpoint_table(runs); !table.rows.empty()) document.lead.emplace_back(std::move(table));
}

std::string isolation_used(const Report& report) {
  Names levels;
  for (const auto& run : report.runs) {
    if (!run.isolation.empty() && !contains(levels, run.isolation)) levels.push_back(run.isolation);
  }
  return levels.empty() ? report.server.isolation + " by default" : join(levels, " and ");
}

void add_troubles(const std::vector<Point>& points, Document& document) {
  Facts digest;
  std::set<std::string> told;
  for (const auto& point : points) {
    const auto missed =
        std::find_if(point.runs.begin(), point.runs.end(), [](const Run* run) { return run->missed_a_gate(); });
    const Run& run = missed != point.runs.end() ? **missed : point.worst();
    const bool late = run.load && run.load->arrivals && !run.load->arrivals->kept;
    if (late) digest.lines.emplace_back(run.label(), Cell{"the rate was not kept", Verdict::degraded});
    // A misused lock that did no harm this time is a trouble too.
    const bool troubled = run.verdict != Verdict::ok || run.finding() != nullptr || !run.diagnoses.empty();
    if (!troubled && !run.missed_a_gate()) continue;
    if (told.size() == most_details || !told.insert(run.strategy + name_of(run.verdict)).second) continue;
    const std::string cause = run.diagnoses.empty() || run.verdict == Verdict::inconclusive
                                  ? run.reason
                                  : split(run.diagnoses[0].cause, '\n')[0];
    if (troubled) digest.lines.emplace_back(run.label(), Cell{cause});
    for (auto& block : describe(run)) document.details.push_back(std::move(block));
  }
  if (!digest.lines.empty()) document.digest.emplace_back(std::move(digest));
}

std::string as_options(const Fields& fields, const Names& varied) {
  Names words;
  for (const auto& [name, value] : fields) {
    if (!value.is_null() && !contains(varied, name) && value != Value::of_switch(false)) {
      words.push_back(name + "=" + value.shown());
    }
  }
  return join(words, " ");
}

Facts footer(const Report& report) {
  const ServerDescription& server = report.server;
  Facts facts;
  for (const auto& [strategy, reason] : report.unavailable) {
    facts.lines.emplace_back("unavailable", Cell{strategy + ": " + reason, Verdict::inconclusive});
  }
  if (!report.cut_short.empty() && report.planned_runs > 1) {
    facts.lines.emplace_back(
        "PARTIAL", Cell{fmt::format("{} of {} runs; {}", report.runs.size(), report.planned_runs, report.cut_short),
                        Verdict::inconclusive});
  }
  facts.lines.emplace_back(
      "server", Cell{fmt::format("{} {}, {}, {}{}", server.flavor == "mysql" ? "MySQL" : "MariaDB", server.version,
                                 server.address, isolation_used(report), server.tls ? ", TLS" : "")});
  if (!server.kept_database.empty()) facts.lines.emplace_back("kept", Cell{"the database " + server.kept_database});
  if (report.runs.empty()) return facts;
  const Run& run = report.runs[0];
  facts.lines.emplace_back("settings", Cell{as_options(run.settings, report.axes)});
  if (!run.parameters.empty()) {
    facts.lines.emplace_back("scenario", Cell{run.scenario + " " + as_options(run.parameters, report.axes)});
  }
  return facts;
}

}  // namespace

Document compose(const Report& report) {
  Document document{.footer = {footer(report)}};
  if (report.runs.empty()) {
    document.lead.emplace_back(Headline{Verdict::inconclusive, "no run was finished", report.cut_short});
    return document;
  }
  if (report.command == Command::explore || (report.command == Command::run && report.planned_runs == 1)) {
    for (const auto& run : report.runs) {
      for (auto& block : describe(run)) document.lead.push_back(std::move(block));
    }
    return document;
  }
  const std::vector<Point> points = points_of(report);
  if (report.sizing) {
    document.lead.emplace_back(Paragraph{report.sizing->explanation});
  } else if (Facts missed = missed_gates(points); !missed.lines.empty()) {
    document.lead.emplace_back(std::move(missed));
  }
  if (report.axes.size() == 2) {
    document.lead.insert(document.lead.end(),
                         {matrix(make_grid(report.axes, points)), Paragraph{matrix_legend(report)}});
    document.details.emplace_back(comparison(points));
  } else {
    document.lead.emplace_back(comparison(points));
  }
  if (report.runs.size() > points.size()) {
    document.lead.emplace_back(Paragraph{"Figures are medians, with the lowest and highest in brackets."});
  }
  if (report.command != Command::run) add_endpoints(points, document);
  add_troubles(points, document);
  if (report.command == Command::run) {
    document.digest = describe(points[0].worst());
  } else if (contains(report.axes, "scenario")) {
    for (auto& line : changes(points)) document.footer.emplace_back(Paragraph{std::move(line)});
  } else if (!report.sizing) {
    document.footer.emplace_back(Paragraph{conclusion(points)});
  }
  return document;
}

}  // namespace locktest::report
