#include "result/summary.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace locktest {
namespace {

// Single runs of one setting differ by about this much. Repeats show their own spread.
bool is_noise(const Spread& larger, const Spread& smaller, size_t repeats, bool of_latency) {
  const double noise = repeats >= 3 ? 1.03 : of_latency ? 1.5 : 1.15;
  return larger.median < smaller.median * noise || larger.low <= smaller.high;
}

std::string change(const Spread& before, const Spread& after, size_t repeats, bool of_latency) {
  if (before.median <= 0) return "cannot be compared";
  const bool rose = after.median > before.median;
  const bool noise = is_noise(rose ? after : before, rose ? before : after, repeats, of_latency);
  const std::string_view judgement = rose == of_latency ? "worse, beyond the noise" : "better, beyond the noise";
  return fmt::format("{:+.0f}% ({})", (after.median / before.median - 1) * 100, noise ? "within the noise" : judgement);
}

}  // namespace

std::string Point::shortfall() const {
  for (const Run* run : runs) {
    if (std::string text = run->shortfall(); !text.empty()) return text;
  }
  return "";
}

const Gate* Point::missed_gate() const {
  for (const Run* run : runs) {
    for (const auto& gate : run->gates) {
      if (!gate.passed) return &gate;
    }
  }
  return nullptr;
}

const Run& Point::worst() const {
  return **std::max_element(runs.begin(), runs.end(),
                            [](const Run* a, const Run* b) { return a->verdict < b->verdict; });
}

std::string Point::verdict() const {
  const Verdict verdict = worst().verdict;
  if (runs.size() == 1) return name_of(verdict);
  const auto count = std::count_if(runs.begin(), runs.end(), [&](const Run* run) { return run->verdict == verdict; });
  return fmt::format("{} in {} of {}", name_of(verdict), count, runs.size());
}

Spread Point::spread(const std::function<double(const Run&, const Load&)>& figure) const {
  std::vector<double> values;
  for (const Run* run : runs) {
    if (run->load) values.push_back(figure(*run, *run->load));
  }
  if (values.empty()) return {};
  std::sort(values.begin(), values.end());
  return {(values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2, values.front(), values.back()};
}

Spread Point::success_rate() const {
  return spread([](const Run& run, const Load& load) { return load.per_second(run.tally.successes()); });
}

Spread Point::p99_seconds() const {
  return spread([](const Run& /*run*/, const Load& load) { return load.latency.at("p99") / 1000; });
}

Tally Point::typical_tally() const {
  Tally tally = runs.front()->tally;
  for (size_t i = 0; i < tally.outcomes.size(); ++i) {
    const auto count = [&](const Run& run, const Load& /*load*/) {
      return static_cast<double>(run.tally.count(static_cast<Outcome>(i)));
    };
    tally.outcomes[i].latency = {.count = static_cast<int64_t>(std::ceil(spread(count).median))};
  }
  return tally;
}

std::vector<Point> points_of(const Report& report) {
  std::vector<Point> points;
  for (const auto& run : report.runs) {
    points.resize(std::max(points.size(), run.point + 1));
    points[run.point].runs.push_back(&run);
  }
  std::erase_if(points, [](const Point& point) { return point.runs.empty(); });
  return points;
}

Names changes(const std::vector<Point>& points) {
  const auto file_of = [](const Point& point) { return find_field(point.runs[0]->varied, "scenario")->shown(); };
  Names lines;
  for (const auto& after : points) {
    if (file_of(after) == file_of(points[0])) continue;
    const auto twin = std::find_if(points.begin(), points.end(), [&](const Point& each) {
      return each.runs[0]->strategy == after.runs[0]->strategy && file_of(each) == file_of(points[0]);
    });
    const Point& before = twin == points.end() ? points[0] : *twin;
    const size_t repeats = std::min(before.runs.size(), after.runs.size());
    const bool same = before.worst().verdict == after.worst().verdict;
    lines.push_back(fmt::format("{} against {}: {}successes a second {}, p99 {}{}.", after.runs[0]->label(),
                                file_of(before),
                                same ? "" : fmt::format("{} in place of {}; ", after.verdict(), before.verdict()),
                                change(before.success_rate(), after.success_rate(), repeats, false),
                                change(before.p99_seconds(), after.p99_seconds(), repeats, true),
                                repeats < 3 ? "; --runs=5 would tell more" : ""));
  }
  return lines;
}

std::string conclusion(const std::vector<Point>& points) {
  std::vector<const Point*> right;
  std::set<double> rates;
  size_t repeats = 0;
  for (const auto& point : points) {
    const Run& run = point.worst();
    if (point.shortfall().empty()) right.push_back(&point);
    rates.insert(run.load && run.load->arrivals ? run.load->arrivals->planned_rate : 0);
    repeats = std::max(repeats, point.runs.size());
  }
  if (right.empty()) {
    const bool any_ok = std::any_of(points.begin(), points.end(),
                                    [](const Point& each) { return each.worst().verdict == Verdict::ok; });
    return any_ok ? "None is recommended: those that stayed right missed a gate or did not keep the rate."
                  : "None stayed right without technical failures.";
  }
  // Under one arrival rate all serve alike, and only their latency tells them apart.
  const bool by_latency = rates.size() == 1 && !rates.contains(0);
  std::vector<std::pair<Spread, const Run*>> ranked;
  for (const Point* point : right) {
    const Spread p99 = point->p99_seconds();
    ranked.emplace_back(by_latency ? Spread{1 / p99.median, 1 / p99.high, 1 / p99.low} : point->success_rate(),
                        &point->worst());
  }
  std::sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) { return a.first.median > b.first.median; });
  const auto& [best, winner] = ranked[0];
  std::string named =
      fmt::format("Fastest that stayed right: {}, at {}{}.", winner->label(),
                  by_latency ? fmt::format("a p99 of {:.1f} ms", 1000 / best.median)
                             : fmt::format("{:.0f} successes a second", best.median),
                  winner->flawed ? " (marked flawed: it is right only under conditions like these)" : "");
  if (ranked.size() == 1) return named;
  const auto& [next, second] = ranked[1];
  const double lead = best.median / next.median;
  if (is_noise(best, next, repeats, by_latency)) {
    return fmt::format("{} Its lead over {} ({:.0f}%) is within the noise{}.", named, second->label(), (lead - 1) * 100,
                       repeats < 3 ? "; --runs=5 would tell more" : "");
  }
  return fmt::format("{} That is {:.2f} times as fast as {}.", named, lead, second->label());
}

}  // namespace locktest
