#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "report/escape.hpp"
#include "report/formats.hpp"

namespace locktest::report {
namespace {

Value number(double value) { return {Value::Type::exact, fmt::format("{:.6f}", value)}; }

// A spreadsheet runs text that starts like a formula, unless an apostrophe comes first.
std::string cell(const Value& value) {
  if (value.is_null()) return "";
  std::string text = printable(value.shown());
  if (!value.is_number() && trim(text).find_first_of("=+-@") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"\n") == std::string::npos) return text;
  return '"' + boost::algorithm::replace_all_copy(text, "\"", "\"\"") + '"';
}

Fields columns_of(const Run& run) {
  Fields row{{"scenario", Value::of_text(run.scenario)},
             {"strategy", Value::of_text(run.strategy)},
             {"repeat", Value::of(run.repeat)},
             {"verdict", Value::of_text(name_of(run.verdict))},
             {"partial", Value::of_switch(!run.cut_short.empty())},
             {"success", Value::of(run.tally.successes())},
             {"failure", Value::of(run.tally.failures())}};
  if (const auto& load = run.load) {
    row.insert(row.end(), {{"wall_seconds", number(load->wall_seconds)},
                           {"skipped_seconds", number(load->skipped_seconds)},
                           {"requests_per_second", number(load->per_second(run.tally.total()))},
                           {"successes_per_second", number(load->per_second(run.tally.successes()))},
                           {"most_connections", Value::of(load->activity.most_connections())}});
    for (size_t i = 0; i < percentiles.size(); ++i) {
      row.emplace_back(fmt::format("{}_ms", percentiles[i].first), number(load->latency.values[i]));
    }
    if (const auto& arrivals = load->arrivals) row.emplace_back("rate_kept", Value::of_switch(arrivals->kept));
  }
  if (run.exploration) {
    row.insert(row.end(), {{"schedules", Value::of(run.exploration->schedules)},
                           {"exhausted", Value::of_switch(run.exploration->exhausted)}});
  }
  row.insert(row.end(), run.settings.begin(), run.settings.end());
  const auto add = [&](std::string_view prefix, const std::string& name, const Value& value) {
    row.emplace_back(find_field(row, name) == nullptr ? name : fmt::format("{}_{}", prefix, name), value);
  };
  for (const auto& [name, value] : run.parameters) add("parameter", name, value);
  for (const auto& [name, value] : run.inspection.observed) add("observed", name, value);
  for (const auto& [type, latency] : run.tally.outcomes) {
    if (type.name != "success" && (type.is_named || latency.count > 0)) {
      add("outcome", type.name, Value::of(latency.count));
    }
  }
  for (const auto& [name, tally, latency] : run.load ? run.load->endpoints : std::vector<EndpointFigures>()) {
    row.insert(row.end(), {{name + ".success", Value::of(tally.successes())},
                           {name + ".failure", Value::of(tally.failures())},
                           {name + ".p50_ms", number(latency.at("p50"))},
                           {name + ".p99_ms", number(latency.at("p99"))}});
  }
  if (!run.gates.empty()) add("run", "gates_passed", Value::of_switch(!run.missed_a_gate()));
  return row;
}

}  // namespace

std::string to_csv(const Report& report) {
  Names header{"scenario", "strategy", "repeat", "verdict"};
  for (const auto& run : report.runs) {
    for (const auto& [name, value] : columns_of(run)) {
      if (!contains(header, name)) header.push_back(name);
    }
  }
  Names cells;
  for (const auto& name : header) cells.push_back(cell(Value::of_text(name)));
  std::string text = join(cells, ",") + "\n";
  for (const auto& run : report.runs) {
    const Fields row = columns_of(run);
    for (size_t i = 0; i < header.size(); ++i) {
      const Value* value = find_field(row, header[i]);
      cells[i] = value == nullptr ? "" : cell(*value);
    }
    text += join(cells, ",") + "\n";
  }
  return text;
}

}  // namespace locktest::report
