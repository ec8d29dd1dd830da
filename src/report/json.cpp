#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "report/formats.hpp"

namespace locktest::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

double rounded(double value) { return std::round(value * 1e6) / 1e6; }

// A number that a double cannot hold exactly stays text.
Json value_json(const Value& value) {
  if (value.is_null()) return nullptr;
  if (value.type == Value::Type::boolean) return value.data == "true";
  if (!value.is_number()) return value.shown();
  if (const auto integer = parse_integer(value.data)) return *integer;
  constexpr size_t exact_digits = 16;
  const auto number = parse_number(value.data);
  return number && (value.type == Value::Type::approximate || value.data.size() <= exact_digits) ? Json(*number)
                                                                                                 : Json(value.data);
}

Json fields_json(const Fields& fields) {
  Json object = Json::object();
  for (const auto& [name, value] : fields) object.emplace(name, value_json(value));
  return object;
}

template <class Items, class Convert>
Json array_of(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json latency_json(const Latency& latency) {
  Json object{{"mean", rounded(latency.mean)}};
  for (size_t i = 0; i < percentiles.size(); ++i) {
    object[std::string(percentiles[i].first)] = rounded(latency.values[i]);
  }
  return object;
}

Json invariant_json(const InvariantResult& invariant) {
  Json object{{"name", invariant.name},
              {"held", invariant.status == InvariantResult::Status::held},
              {"values", fields_json(invariant.values)}};
  if (!invariant.note.empty()) object["undecided"] = invariant.note;
  if (invariant.row_count > 0) {
    object.update({{"row_count", invariant.row_count}, {"rows", array_of(invariant.rows, fields_json)}});
  }
  return object;
}

void add_state(Json& object, const Tally& tally, const Inspection& inspection) {
  Json outcomes = Json::object();
  for (const auto& [type, latency] : tally.outcomes) {
    if (latency.count > 0) outcomes[type.name] = latency.count;
  }
  object["success"] = tally.successes();
  object["failure"] = tally.failures();
  object["outcomes"] = std::move(outcomes);
  object["observed"] = fields_json(inspection.observed);
  object["invariants"] = array_of(inspection.invariants, invariant_json);
  if (inspection.differences.empty()) return;
  object["differences"] = array_of(inspection.differences, [](const Difference& each) {
    return Json{{"table", each.table}, {"raced", each.extra}, {"in_turn", each.missing}, {"ignore", each.ignore}};
  });
}

void add_hot_spots(Json& object, const Load& load) {
  for (const auto& [name, tally, latency] : load.endpoints) {
    object["endpoints"][name] = {
        {"success", tally.successes()}, {"failure", tally.failures()}, {"latency_ms", latency_json(latency)}};
  }
  object["statements"] = array_of(load.statements, [](const StatementFigures& each) {
    return Json{{"sql", each.text},
                {"where", each.where},
                {"count", each.count},
                {"seconds", rounded(each.seconds)},
                {"held_seconds", rounded(each.held_seconds)}};
  });
  if (const auto& ceiling = load.ceiling) {
    object["ceiling"] = {{"what", ceiling->what},
                         {"taken_by", ceiling->taken_by},
                         {"held_ms", rounded(ceiling->held_ms)},
                         {"per_second", rounded(ceiling->per_second)}};
  }
}

void add_load(Json& object, const Run& run, const Load& load) {
  object["wall_seconds"] = rounded(load.wall_seconds);
  object["skipped_seconds"] = rounded(load.skipped_seconds);
  object["requests_per_second"] = rounded(load.per_second(run.tally.total()));
  object["successes_per_second"] = rounded(load.per_second(run.tally.successes()));
  object["latency_ms"] = latency_json(load.latency);
  Json& by_outcome = object["latency_ms_by_outcome"] = Json::object();
  for (const auto& [type, latency] : run.tally.outcomes) {
    if (latency.count > 0) by_outcome[type.name] = latency_json(latency);
  }
  for (size_t i = 0; i < phase_names.size(); ++i) {
    object["mean_ms"][std::string(phase_names[i])] =
        rounded(to_milliseconds(load.phases[i]) / static_cast<double>(std::max<int64_t>(load.latency.count, 1)));
  }
  object["most_connections"] = load.activity.most_connections();
  add_hot_spots(object, load);
  if (const auto& arrivals = load.arrivals) {
    object["arrivals"] = {{"planned_rate", arrivals->planned_rate},
                          {"achieved_rate", rounded(arrivals->achieved_rate)},
                          {"rate_kept", arrivals->kept},
                          {"queue_wait_ms", latency_json(arrivals->queue_wait)}};
  }
}

Json finding_json(const Finding& finding) {
  Json object{{"verdict", name_of(finding.verdict)}, {"serial", finding.serial}, {"replay", finding.replay_command}};
  if (!finding.start.empty()) object["start"] = finding.start;
  object["users"] = array_of(finding.user_values, fields_json);
  object["timeline"] = array_of(finding.timeline, [](const TimelineStep& step) {
    Json entry{{"user", step.user}, {"connection", step.connection}, {"action", step.action}, {"result", step.result}};
    if (!step.mark.empty()) entry["mark"] = step.mark;
    if (step.folded) entry["folded"] = true;
    return entry;
  });
  add_state(object, finding.tally, finding.inspection);
  return object;
}

void add_exploration(Json& object, const Exploration& exploration) {
  object["schedules"] = exploration.schedules;
  object["exhausted"] = exploration.exhausted;
  object["explore_notes"] = exploration.notes;
  object["cases"] = exploration.cases;
  object["preemptions"] = exploration.exhausted || exploration.depth < 0 ? Json() : Json(exploration.depth);
  object["unreached"] = exploration.unreached;
  if (!exploration.samples.empty()) object["samples"] = array_of(exploration.samples, finding_json);
  if (!exploration.others.empty()) object["other_findings"] = array_of(exploration.others, finding_json);
  if (!exploration.finding) return;
  object["schedule"] = exploration.finding->schedule;
  object["finding"] = finding_json(*exploration.finding);
}

Json run_json(const Run& run) {
  Fields settings = run.settings;  // a sweep's axes are all found here, parameters too
  settings.insert(settings.end(), run.parameters.begin(), run.parameters.end());
  Json object{{"scenario", run.scenario}, {"strategy", run.strategy},          {"flawed", run.flawed},
              {"repeat", run.repeat},     {"settings", fields_json(settings)}, {"verdict", name_of(run.verdict)},
              {"reason", run.reason},     {"partial", !run.cut_short.empty()}};
  if (!run.isolation.empty()) object["isolation"] = run.isolation;
  add_state(object, run.tally, run.inspection);
  if (run.load) add_load(object, run, *run.load);
  object["diagnoses"] = array_of(run.diagnoses, [](const Diagnosis& each) {
    return Json{{"cause", each.cause}, {"remedy", each.remedy}};
  });
  Json& evidence = object["evidence"] = Json::object();
  for (size_t i = 0; i < symptom_names.size(); ++i) {
    if (run.evidence.counts[i] > 0) evidence[std::string(symptom_names[i])] = run.evidence.counts[i];
  }
  if (run.exploration) add_exploration(object, *run.exploration);
  object["gates"] = array_of(run.gates, [](const Gate& gate) {
    return Json{{"gate", gate.text}, {"passed", gate.passed}, {"actual", gate.actual}};
  });
  return object;
}

}  // namespace

std::string to_json(const Report& report) {
  const ServerDescription& server = report.server;
  Json root{
      {"format_version", format_version},
      {"command", command_names[index_of(report.command)]},
      {"server",
       {{"flavor", server.flavor},
        {"version", server.version},
        {"address", server.address},
        {"isolation", server.isolation},
        {"tls", server.tls}}},
      {"partial", !report.cut_short.empty() || std::any_of(report.runs.begin(), report.runs.end(),
                                                           [](const Run& run) { return !run.cut_short.empty(); })}};
  if (!report.cut_short.empty()) root["partial_reason"] = report.cut_short;
  if (!server.kept_database.empty()) root["server"]["kept_database"] = server.kept_database;
  if (!report.axes.empty()) root["axes"] = report.axes;
  for (const auto& [strategy, reason] : report.unavailable) root["unavailable"][strategy] = reason;
  if (const auto& sizing = report.sizing) {
    root["answer"] = {{"name", sizing->name},
                      {"value", sizing->value ? Json(*sizing->value) : Json()},
                      {"explanation", sizing->explanation}};
  }
  root["runs"] = array_of(report.runs, run_json);
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace locktest::report
