#include "cli/bisection.hpp"

#include <cmath>

#include "report/document.hpp"

namespace locktest::cli {

Bisection::Edge Bisection::edge() const {
  std::vector<std::pair<int64_t, Tries>> from_safe(tried_.begin(), tried_.end());
  if (bounds_.safe > bounds_.far) std::reverse(from_safe.begin(), from_safe.end());
  Edge found;
  for (const auto& [value, tries] : from_safe) {
    (tries.failures > 0 ? found.bad : found.good) = value;
    if (found.bad) break;
  }
  return found;
}

std::optional<int64_t> Bisection::next() const {
  const auto [good, bad] = edge();
  const int64_t low = std::min(good.value_or(bounds_.safe), bad.value_or(bounds_.far));
  const int64_t high = std::max(good.value_or(bounds_.safe), bad.value_or(bounds_.far));
  // Runs of one setting differ by more than a twentieth, so a finer answer to a rate would be chance.
  if (high - low > (bounds_.name == "rate" ? std::max<int64_t>(1, low / 20) : 1)) {
    const double middle = std::sqrt(static_cast<double>(low + 1) * static_cast<double>(high + 1)) - 1;
    return std::clamp<int64_t>(std::llround(middle), low + 1, high - 1);
  }
  if (!good) return bad == bounds_.safe ? std::nullopt : std::optional(bounds_.safe);
  if (!bad && good != bounds_.far) return bounds_.far;
  if (runs_at(*good) < repeats_) return good;
  return bad && runs_at(*bad) < 2 ? bad : std::nullopt;
}

void Bisection::add(int64_t value, const Run& run) {
  Tries& tries = tried_[value];
  ++tries.runs;
  if (run.shortfall().empty()) return;
  ++tries.failures;
  tries.shortfall = run.shortfall();
  if (run.load && run.load->ceiling && run.verdict == Verdict::ok) {
    tries.shortfall += "; " + report::show_ceiling(*run.load->ceiling);
  }
}

Sizing Bisection::answer() const {
  const auto [good, bad] = edge();
  const std::string& name = bounds_.name;
  std::string text = fmt::format("No {} from {} to {} passes.", name, std::min(bounds_.safe, bounds_.far),
                                 std::max(bounds_.safe, bounds_.far));
  if (good) {
    text = fmt::format("The {0} {1} that passes is {2}, in {3} runs of {3}.",
                       bounds_.far > bounds_.safe ? "highest" : "lowest", name, *good, runs_at(*good));
  }
  if (!bad) return {name, good, text + " That is the end of the range, so the edge lies beyond it."};
  const auto& [runs, failures, shortfall] = tried_.at(*bad);
  return {name, good,
          fmt::format("{} {}={} fails in {} of {}{}: {}.", text, name, *bad, failures, runs,
                      failures < runs ? ", so the edge is not sharp" : "", shortfall)};
}

}  // namespace locktest::cli
