#include "load/arrivals.hpp"

#include <cmath>

#include "base/random.hpp"

namespace locktest::load {
namespace {

Duration gap_before(int64_t user, const Settings& settings) {
  Random random(static_cast<uint64_t>(settings.seed), Stream::arrivals, user);
  return from_seconds(-std::log1p(-random.fraction()) / settings.rate);
}

}  // namespace

int64_t planned_users(const Settings& settings) {
  if (!settings.duration || settings.rate == 0) return settings.users;
  int64_t users = 0;
  Duration time = gap_before(1, settings);
  while (time <= *settings.duration && (!settings.users_given || users < settings.users)) {
    time += gap_before(++users + 1, settings);
  }
  return users;
}

std::optional<Queue::Arrival> Queue::next() {
  if (settings_.rate == 0) {
    const int64_t user = ++handed_out_;
    const bool enough = user > settings_.users && (settings_.users_given || !settings_.duration);
    if (enough || (settings_.duration && clock_.now() >= *settings_.duration)) return std::nullopt;
    return Arrival{user};
  }
  const std::lock_guard guard(mutex_);
  if (handed_out_ == settings_.users) return std::nullopt;
  const int64_t user = ++handed_out_;
  last_planned_ += gap_before(user, settings_);
  last_started_ = std::max(last_planned_, clock_.now());
  return Arrival{user, last_planned_};
}

Arrivals Queue::summary(const Latency& queue_wait) const {
  // The rate was kept if the last user started on time, give or take the bursts that chance brings.
  constexpr double tolerance = 0.05;
  const double planned = to_seconds(last_planned_);
  const double started = to_seconds(last_started_);
  return {.planned_rate = settings_.rate,
          .achieved_rate = started > 0 ? static_cast<double>(handed_out_) / started : 0,
          .kept = started - planned <= std::min(planned * tolerance, 1.0),
          .queue_wait = queue_wait};
}

}  // namespace locktest::load
