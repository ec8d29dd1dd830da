#include "check/timeline.hpp"

#include <map>

#include "check/symptoms.hpp"
#include "check/wording.hpp"

namespace locktest {
namespace {

using Kind = Operation::Kind;

std::string_view misuse_text(Symptom symptom) {
  switch (symptom) {
    case Symptom::released_before_commit:
      return "the lock is released before COMMIT";
    case Symptom::two_holders:
      return "another user still holds this lock";
    case Symptom::stale_snapshot:
      return "this reads a snapshot older than the lock";
    case Symptom::snapshot_after_duplicate:
      return "this reads a snapshot older than the duplicate row";
    case Symptom::released_elsewhere:
      return "this is not the connection that took the lock";
    case Symptom::leaked_lock:
      return "the lock is never released";
    case Symptom::committed_after_deadlock:
      return "this rolls back all that the transaction has done";
    case Symptom::foreign_session:
      return "this reads what another borrower left on the connection";
    default:
      return {};
  }
}

class Writer {
 public:
  explicit Writer(const Events& events) : events_(events) {
    for (const auto& event : events) {
      const Operation& operation = event.operation;
      if (event.type != Event::Type::sent || operation.kind != Kind::sql || operation.footprint == nullptr) continue;
      for (const size_t table : operation.footprint->writes) writers_[table].insert(event.worker);
    }
    for (const auto& event : events) {
      add(event, users_[event.worker]);
      step_of_event_.push_back(users_[event.worker].open);
    }
  }

  std::vector<TimelineStep> marked(Verdict verdict) && {
    if (verdict == Verdict::ok) {
      for (auto& step : steps_) step.folded = false;
      return std::move(steps_);
    }
    for (const auto& mark :
         {misuse(), fault_, preemption_, verdict == Verdict::degraded ? first_wait_ : std::nullopt, last_write_}) {
      if (!mark) continue;
      steps_[mark->step].mark = mark->text;
      steps_[mark->step].folded = false;
      break;
    }
    return std::move(steps_);
  }

 private:
  struct User {
    size_t open = 0;
    size_t last_shared = 0;
    size_t call = 0;
    bool sent = false;
    bool held_up = false;  // it waits or has ended, so whoever moves next does not cut in
  };

  struct Mark {
    size_t step = 0;
    std::string text;
  };

  size_t push(const Event& event, std::string action) {
    steps_.push_back({event.worker + 1, event.operation.label, std::move(action)});
    return steps_.size() - 1;
  }

  void add(const Event& event, User& user) {
    if (event.type == Event::Type::sent) {
      sent(event, user);
    } else if (event.type == Event::Type::waits) {
      const size_t step = user.sent ? user.open : push(event, describe(event.operation));
      steps_[step].result = "waits " + event.answer.text;
      steps_[step].folded = false;
      user.held_up = true;
      if (!first_wait_) first_wait_ = {step, "the waiting starts here"};
    } else if (event.type == Event::Type::answered) {
      if (event.operation.kind == Kind::call && user.open != user.call) {
        user.open = push(event, "is answered");
      } else if (user.held_up) {
        user.open = push(event, "(its wait ends)");
      }
      user.held_up = false;
      steps_[user.open].result = describe(event.operation, event.answer);
      steps_[user.open].folded &= event.answer.error == 0;
      user.sent = false;
    } else if (event.type == Event::Type::request_ended) {
      steps_.push_back({.user = event.worker + 1, .action = "ends with " + event.answer.text});
      user.held_up = true;
    }
  }

  void sent(const Event& event, User& user) {
    const Operation& operation = event.operation;
    user = {push(event, describe(operation)), user.last_shared, user.call, true};
    if (operation.kind == Kind::call) user.call = user.open;
    // A transaction's first read fixes its snapshot, whatever it reads.
    const bool takes_snapshot = operation.kind == Kind::sql && !operation.is_private && operation.transaction > 0 &&
                                operation.isolation == Isolation::repeatable_read &&
                                readers_.insert(event.worker).second;
    steps_.back().folded = !takes_snapshot && plays_no_part(event);
    if (operation.kind == Kind::fault) fault_ = {user.open, "the fault strikes here"};
    if (operation.kind == Kind::sql && operation.statement->effect == Statement::Effect::write) {
      last_write_ = {user.open, "the last write"};
    }
    if (operation.is_private) return;
    if (last_mover_ >= 0 && last_mover_ != event.worker && !users_[last_mover_].held_up) {
      preemption_ = {users_[last_mover_].last_shared, fmt::format("user {} cuts in after this step", event.worker + 1)};
    }
    user.last_shared = user.open;
    last_mover_ = event.worker;
  }

  // Pool traffic that nobody can notice, and reads of what no other user writes.
  [[nodiscard]] bool plays_no_part(const Event& event) const {
    const Operation& operation = event.operation;
    if (operation.is_private) return true;
    if (operation.kind != Kind::sql || operation.footprint == nullptr || operation.footprint->everything ||
        operation.shares_session || operation.statement->effect != Statement::Effect::plain_read) {
      return false;
    }
    return std::none_of(operation.footprint->reads.begin(), operation.footprint->reads.end(), [&](size_t table) {
      return writers_.contains(table) && writers_.at(table) != std::set{event.worker};
    });
  }

  [[nodiscard]] std::optional<Mark> misuse() const {
    SymptomChecker checker;
    for (const auto& event : events_) checker.add(event);
    auto sightings = checker.sightings();
    std::erase_if(sightings, [](const auto& sighting) { return misuse_text(sighting.symptom).empty(); });
    const auto first = std::min_element(sightings.begin(), sightings.end(),
                                        [](const auto& a, const auto& b) { return a.event < b.event; });
    if (first == sightings.end()) return std::nullopt;
    return Mark{step_of_event_[first->event], std::string(misuse_text(first->symptom))};
  }

  const Events& events_;
  std::map<size_t, std::set<int>> writers_;  // by table
  std::set<int> readers_;
  std::map<int, User> users_;
  std::vector<TimelineStep> steps_;
  std::vector<size_t> step_of_event_;
  int last_mover_ = -1;
  std::optional<Mark> fault_;
  std::optional<Mark> preemption_;
  std::optional<Mark> first_wait_;
  std::optional<Mark> last_write_;
};

}  // namespace

std::vector<TimelineStep> timeline_of(const Events& events, Verdict verdict) { return Writer(events).marked(verdict); }

}  // namespace locktest
