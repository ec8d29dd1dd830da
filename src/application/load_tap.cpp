#include "application/load_tap.hpp"

namespace locktest::application {

using Kind = Operation::Kind;

LoadTap::LoadTap(const Settings& settings, History& history, const Clock& clock)
    : settings_(settings), history_(history), clock_(clock) {
  one_way = settings.latency / 2;
}

void LoadTap::record(Line& line, Event::Type type) {
  Event& event = line.event;
  const Duration now = clock_.now();
  event.type = type;
  event.worker = line.owner;
  event.took = now - std::exchange(event.at, now);
  history_.record(event);
}

void LoadTap::record_use(const Line& line, Kind kind) {
  Event event{.worker = line.owner, .at = clock_.now(), .operation = {.kind = kind}, .answer = {.count = 1}};
  history_.record(event);
  event.type = kind == Kind::borrow ? Event::Type::answered : Event::Type::connection_idle;
  history_.record(event);
}

void LoadTap::report(const Line& line, Incident incident) {
  history_.record({.type = Event::Type::incident, .worker = line.owner, .incident = incident});
}

bool LoadTap::sent(const std::shared_ptr<Line>& line) {
  if (line->owner == Line::nobody) {
    if (free_workers_.empty()) {
      free_workers_.push_back(settings_.workers + static_cast<int>(faults_.size()));
      faults_.emplace_back();
    }
    line->owner = free_workers_.back();
    free_workers_.pop_back();
    faults_of(*line) = FaultPlan(settings_, ++uses_);
    record_use(*line, Kind::borrow);
  }
  record(*line, Event::Type::sent);
  const Operation& operation = line->event.operation;
  FaultPlan& faults = faults_of(*line);
  const bool exposed = faults.is_holder_point(operation, line->wrote, line->named_locks > 0);
  Duration delay = one_way;
  if (exposed && faults.strikes(Fault::pause_holder)) {
    report(*line, Incident::holder_paused);
    delay += settings_.faults.pause;
  }
  if (exposed && faults.strikes(Fault::kill_holder)) {
    report(*line, Incident::holder_killed);
    const auto holder = line->named_locks > 0 ? nullptr : lock_holder_.lock();
    (holder && holder->named_locks > 0 ? holder : line)->link->close();
  }
  line->link->release(delay);
  return true;
}

void LoadTap::answered(const std::shared_ptr<Line>& line) {
  record(*line, Event::Type::answered);
  line->tapped = false;
  const auto& [operation, answer] = std::tie(line->event.operation, line->event.answer);
  if (operation.kind == Kind::lock && answer.count == 1) lock_holder_ = line;
  const bool committed = !answer.in_transaction && std::exchange(line->wrote, false) && answer.error == 0 &&
                         operation.kind != Kind::rollback;
  if (committed && faults_of(*line).strikes(Fault::lose_commit_reply)) {
    report(*line, Incident::commit_reply_lost);
    return line->link->close();
  }
  if (!line->holds_anything()) end_use(*line);
  line->link->deliver(one_way);
}

void LoadTap::end_use(Line& line) {
  record_use(line, Kind::give_back);
  free_workers_.push_back(std::exchange(line.owner, Line::nobody));
}

// Closing a connection gives up its locks, as some applications mean it to.
void LoadTap::closed(const std::shared_ptr<Line>& line) {
  if (line->owner != Line::nobody) end_use(*line);
}

}  // namespace locktest::application
