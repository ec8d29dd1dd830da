#include "application/stepped_caller.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <future>

namespace locktest::application {
namespace {

using namespace std::chrono_literals;
using Kind = Operation::Kind;

constexpr Duration unknown_gap = 50ms;
constexpr Duration longest_gap = 2s;
constexpr Duration late_watch = 100ms;

Names secrets_of(const Call& call, Names cookies) {
  for (const auto& header : call.headers) {
    const std::string name = lower(split_once(header, ':').first);
    if (name.ends_with("authorization") || name == "cookie") {
      cookies.push_back(header.substr(header.find_last_of(" =") + 1));
    }
  }
  constexpr size_t shortest_secret = 8;
  std::erase_if(cookies, [](const std::string& value) { return value.size() < shortest_secret; });
  return cookies;
}

// An application looks its sessions and tokens up by their values.
void hide(std::string& text, const Names& secrets) {
  for (const auto& secret : secrets) boost::algorithm::replace_all(text, secret, "<secret>");
}

}  // namespace

SteppedCaller::SteppedCaller(Installation& application, const Settings& settings, Turns& turns, History& history,
                             Footprints& its_footprints, mysql::Server& server)
    : application_(application),
      pace_(application.pace),
      settings_(settings),
      turns_(turns),
      history_(history),
      server_(server),
      lanes_(static_cast<size_t>(settings.workers)) {
  keeps_rows = true;
  footprints = &its_footprints;
  ++pace_.executions;
  application.wire.set_tap(this);
}

SteppedCaller::~SteppedCaller() { application_.wire.set_tap(nullptr); }

void SteppedCaller::abort() {
  application_.abort();
  const Guard guard(mutex_);
  aborted_ = true;
  changed_.notify_all();
}

// An open transaction keeps its owner. Otherwise it is the user who is moving, unless one who waited inside the
// application was due to send this and that one was not.
SteppedCaller::Lane* SteppedCaller::sender_of(const Line& line) {
  if (line.owner != Line::nobody && lanes_[static_cast<size_t>(line.owner)].state != Lane::State::outside) {
    return &lanes_[static_cast<size_t>(line.owner)];
  }
  Lane* best = nullptr;
  const auto rank = [&](const Lane& lane) {
    const bool due = lane.held.empty() && pace_.successors[lane.previous].contains(line.event.operation.statement);
    return std::tuple(lane.state != Lane::State::stepping, due, lane.state == Lane::State::thinking,
                      -lane.since.time_since_epoch().count());
  };
  for (Lane& lane : lanes_) {
    if (lane.state == Lane::State::outside ||
        (line.link->entrance != Line::nobody && line.link->entrance != lane.instance)) {
      continue;
    }
    if (best == nullptr || rank(lane) > rank(*best)) best = &lane;
  }
  return best;
}

// The user has sent a statement or been answered.
void SteppedCaller::note_news(Lane& lane) {
  const auto now = RealClock::now();
  // A wait that ends long after anybody moved was no wait for another user.
  const bool was_only_slow =
      lane.state == Lane::State::thinking || (lane.state == Lane::State::hidden_wait && now - last_move_ > 10ms);
  if (was_only_slow && lane.held.empty() && !lane.responded && pace_.executions > 1) {
    pace_.gaps[lane.previous] = std::clamp<Duration>(now - lane.since, pace_.gaps[lane.previous], longest_gap);
  }
  if (lane.state == Lane::State::hidden_wait) {
    lane.state = Lane::State::thinking;
    turns_.set_hidden_wait(lane.worker, false);
  }
  changed_.notify_all();
}

bool SteppedCaller::sent(const std::shared_ptr<Line>& line) {
  const Guard guard(mutex_);
  Lane* lane = sender_of(*line);
  if ((lane == nullptr || lane->responded) && pace_.last_answer != RealClock::time_point()) {
    const auto since = lane == nullptr ? pace_.last_answer : std::max(pace_.last_answer, lane->since);
    pace_.late_gap = std::clamp<Duration>(RealClock::now() - since, pace_.late_gap, longest_gap);
  }
  if (lane == nullptr || lane->state == Lane::State::stepping) turns_.note_irregularity();
  if (lane == nullptr) return false;
  pace_.sends_in_parallel |= !lane->held.empty() || lane->state == Lane::State::stepping;
  pace_.successors[lane->previous].insert(line->event.operation.statement);
  note_news(*lane);
  line->owner = lane->worker;
  lane->held.push_back({line, line->event.operation, line->wrote});
  return true;
}

void SteppedCaller::answered(const std::shared_ptr<Line>& line) {
  const Guard guard(mutex_);
  lanes_[static_cast<size_t>(line->owner)].answer = line->event.answer;
  if (!line->event.answer.in_transaction) std::tie(line->owner, line->wrote) = std::pair(Line::nobody, false);
  changed_.notify_all();
}

// The application has given up on a statement that we held, unless a fault ended it.
void SteppedCaller::closed(const std::shared_ptr<Line>& line) {
  const Guard guard(mutex_);
  if (line->tapped && settings_.faults.asked_for().empty()) turns_.note_irregularity();
  line->closed = true;
  changed_.notify_all();
}

// Until the user sends a statement or is answered.
void SteppedCaller::think(Guard& guard, Lane& lane) {
  const auto has_news = [&] { return aborted_ || lane.responded || !lane.held.empty(); };
  const auto is_inside = [&](const Lane& other) { return &other != &lane && other.state != Lane::State::outside; };
  const Duration allowance = pace_.gaps.contains(lane.previous) ? 2 * pace_.gaps[lane.previous] + 5ms : unknown_gap;
  int idle_looks = 0;
  while (!changed_.wait_for(guard, 1ms, has_news)) {
    const bool overdue = RealClock::now() - std::max(lane.since, application_.wire.quiet_since()) > allowance;
    if (lane.state == Lane::State::hidden_wait || !overdue || std::none_of(lanes_.begin(), lanes_.end(), is_inside)) {
      continue;
    }
    guard.unlock();
    idle_looks = application_.processes.any_runnable() ? 0 : idle_looks + 1;
    guard.lock();
    if (idle_looks < 3 || has_news()) continue;
    lane.state = Lane::State::hidden_wait;
    turns_.set_hidden_wait(lane.worker, true);
  }
}

// More can follow: queries sent side by side, a write after the answer, or the statement of a user who was let in.
void SteppedCaller::come_to_rest(Guard& guard, Lane& lane) {
  std::optional<Duration> quiet;
  if (pace_.is_learning() || pace_.sends_in_parallel) {
    quiet = pace_.is_learning() && pace_.executions == 1 ? 1ms : 500us;
  }
  for (const Lane& other : lanes_) {
    if (other.state == Lane::State::hidden_wait) {
      quiet = std::max(quiet.value_or(1ms), pace_.gaps[other.previous] * 3 / 2);
    }
  }
  if (quiet) {
    guard.unlock();
    application_.await_quiet(*quiet);
    guard.lock();
  }
  const Duration linger = pace_.is_learning()                 ? late_watch
                          : pace_.late_gap > Duration::zero() ? 2 * pace_.late_gap + 5ms
                                                              : Duration();
  if (lane.responded) changed_.wait_for(guard, linger, [&] { return aborted_ || !lane.held.empty(); });
}

void SteppedCaller::record_fault(const Lane& lane, const char* text, Incident incident,
                                 const std::function<void()>& act) {
  Event event{.worker = lane.worker,
              .operation = {.kind = Kind::fault, .text = text, .footprint = &footprints->barrier},
              .incident = incident};
  turns_.await(lane.worker, event.operation);
  history_.record(event);
  act();
  for (const auto type : {Event::Type::answered, Event::Type::incident}) {
    event.type = type;
    history_.record(event);
  }
}

void SteppedCaller::strike(Lane& lane, Held& held) {
  Operation& operation = held.operation;
  FaultPlan& faults = *lane.faults;
  const bool exposed = faults.is_holder_point(operation, held.wrote, lane.lock_connection != 0);
  if (exposed && faults.strikes(Fault::kill_holder)) {
    record_fault(lane, "its lock's connection is killed", Incident::holder_killed,
                 [&] { server_.kill(lane.lock_connection != 0 ? lane.lock_connection : operation.connection); });
  }
  if (exposed && faults.strikes(Fault::pause_holder)) {
    record_fault(lane, "freezes, as in a long GC pause", Incident::holder_paused, [] {});
    operation.delay = Operation::Delay::until_alone;
  }
}

void SteppedCaller::take_step(Guard& guard, Lane& lane) {
  const auto first = std::min_element(lane.held.begin(), lane.held.end(), [](const Held& a, const Held& b) {
    return std::tie(a.operation.statement->text, a.operation.text) <
           std::tie(b.operation.statement->text, b.operation.text);
  });
  Held held = std::move(*first);
  lane.held.erase(first);
  lane.state = Lane::State::stepping;
  lane.answer.reset();
  const size_t number =
      connection_numbers_.try_emplace(held.operation.connection, connection_numbers_.size() + 1).first->second;
  held.operation.label = fmt::format("a{}", number);
  guard.unlock();

  strike(lane, held);
  Event event{.worker = lane.worker, .operation = held.operation};
  Operation& operation = event.operation;
  if (operation.transaction > 0) {
    operation.transaction =
        lane.transactions.try_emplace(operation.connection, ++lane.transactions_begun).first->second;
  }
  hide(operation.text, lane.secrets);
  turns_.await(lane.worker, operation);
  history_.record(event);
  application_.wire.post([line = held.line] { line->link->release({}); });
  guard.lock();
  changed_.wait(guard, [&] { return aborted_ || lane.answer || held.line->closed; });
  if (aborted_) throw Interrupted();
  event.answer = lane.answer.value_or(Answer{.error = 2013, .text = "the connection was closed"});
  guard.unlock();

  turns_.await_handover(lane.worker);
  const Answer& answer = event.answer;
  for (auto& [name, value] : event.answer.row) hide(value.data, lane.secrets);
  hide(event.answer.text, lane.secrets);
  if (!answer.in_transaction) lane.transactions.erase(operation.connection);
  if (operation.kind == Kind::lock || operation.kind == Kind::unlock) {
    lane.lock_connection = operation.kind == Kind::lock && answer.count == 1 ? operation.connection : 0;
    event.answer.digest = number;  // whose lock it is decides what the next borrower may do
  }
  event.type = Event::Type::answered;
  history_.record(event);
  pass_answer_on(lane, held, answer);
  guard.lock();
}

void SteppedCaller::pass_answer_on(Lane& lane, const Held& held, const Answer& answer) {
  const Operation& operation = held.operation;
  const bool committed = !answer.in_transaction && answer.error == 0 && operation.kind != Kind::rollback &&
                         (held.wrote || operation.statement->effect == Statement::Effect::write);
  const bool lost = committed && lane.faults->strikes(Fault::lose_commit_reply);
  if (lost) record_fault(lane, "the reply is lost with its connection", Incident::commit_reply_lost, [] {});
  const bool shared = operation.kind == Kind::lock && answer.count == 1 && lane.faults->strikes(Fault::share_lock);
  if (shared) {
    record_fault(lane, "the pool lends its connection on, so the lock lets others in", Incident::lock_shared, [] {});
  }

  const auto released = std::make_shared<std::promise<void>>();
  {
    const Guard guard(mutex_);
    lane.state = Lane::State::thinking;
    lane.previous = operation.statement;
    lane.since = last_move_ = RealClock::now();
  }
  application_.wire.post([line = held.line, lost, shared, released] {
    line->tapped = false;
    lost ? line->link->close() : line->link->deliver({});
    // The next borrower would get the lock at once. Here that user has another connection, so the lock must go.
    if (shared) line->link->inject("DO RELEASE_ALL_LOCKS()", [released] { released->set_value(); });
  });
  if (shared) released->get_future().wait();
}

Response SteppedCaller::call(const Call& call) {
  Guard guard(mutex_);
  if (first_user_.value_or(call.user) != call.user) application_.check_connected();
  first_user_ = call.user;
  Lane& lane = lanes_[static_cast<size_t>(call.worker)];
  lane = {call.worker,
          call.instance,
          Lane::State::thinking,
          nullptr,
          last_move_ = RealClock::now(),
          {},
          {},
          false,
          {},
          lane.transactions_begun,
          0,
          secrets_of(call, application_.cookie_values(call)),
          lane.faults.value_or(FaultPlan(settings_, call.user))};
  guard.unlock();
  auto response = std::async(std::launch::async, [&] {
    const std::shared_ptr<void> when_done(nullptr, [&](void* /*nothing*/) {
      const Guard done(mutex_);
      note_news(lane);
      lane.responded = true;
      pace_.last_answer = RealClock::now();
    });
    return application_.call(call);
  });
  try {
    Guard own(mutex_);
    while (true) {
      think(own, lane);
      if (!aborted_) come_to_rest(own, lane);
      if (aborted_) throw Interrupted();
      if (lane.held.empty()) break;
      take_step(own, lane);
    }
    lane.state = Lane::State::outside;
  } catch (...) {
    application_.abort();  // or the call would never return
    throw;
  }
  return response.get();
}

}  // namespace locktest::application
