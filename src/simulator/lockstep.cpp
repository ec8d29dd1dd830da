#include "simulator/lockstep.hpp"

#include "simulator/interpreter.hpp"

namespace locktest {
namespace {

using namespace std::chrono_literals;
using Kind = Operation::Kind;

constexpr int nobody = -1;

// The lockstep delivers timeouts itself.
Settings without_server_timeouts(Settings settings) {
  settings.row_lock_timeout = 1h;
  return settings;
}

}  // namespace

Lockstep::Lockstep(Context& context, const Settings& settings, std::vector<User> users, Footprints& footprints,
                   WaitProbe& probe, const MakeCaller& make_caller)
    : row_lock_timeout_(settings.row_lock_timeout.value_or(50s)),
      users_(std::move(users)),
      probe_(probe),
      positions_(users_.size()),
      released_(users_.size()),
      lanes_(users_.size()),
      caller_(make_caller ? make_caller(*this, *this) : nullptr),
      simulator_(context, without_server_timeouts(settings), {*this, *this, &footprints, caller_.get()}),
      threads_(static_cast<int>(users_.size()), [this] { abort(); }) {
  simulator_.use_spares();
  for (int worker = 0; worker < static_cast<int>(users_.size()); ++worker) {
    threads_.start([this, worker] {
      const Outcome outcome =
          Interpreter(simulator_, worker).serve(simulator_.program.steps, users_[static_cast<size_t>(worker)]);
      const std::lock_guard guard(mutex_);
      lane(worker).outcome = outcome;
      lane(worker).state = Lane::State::done;
      changed_.notify_one();
    });
  }
  take_stock(nobody);
}

Lockstep::~Lockstep() {
  const auto is_done = [](const Position& position) { return position.state == Position::State::done; };
  if (!std::all_of(positions_.begin(), positions_.end(), is_done)) return;
  threads_.wait_for(forever);
  if (simulator_.settings.faults.asked_for().empty()) simulator_.leave_spares();
}

Turn Lockstep::await(int worker, const Operation& operation) {
  std::unique_lock guard(mutex_);
  Lane& own = lane(worker);
  own.operation = operation;
  own.state = Lane::State::standing;
  changed_.notify_one();
  released_[static_cast<size_t>(worker)].wait(guard, [&] { return own.state == Lane::State::running || aborted_; });
  if (aborted_) throw Interrupted();
  return own.turn;
}

bool Lockstep::timed_out(int worker) {
  const std::lock_guard guard(mutex_);
  return std::exchange(lane(worker).cancelled, false);
}

// Two requests of one process must not run at once, so each waits until the others have come to rest.
void Lockstep::await_handover(int worker) {
  std::unique_lock guard(mutex_);
  Lane& own = lane(worker);
  own.in_server = false;
  if (!own.known_waiting && !own.wait_ends) return;
  own.state = Lane::State::handing_over;
  changed_.notify_one();
  released_[static_cast<size_t>(worker)].wait(guard, [&] { return own.state == Lane::State::running || aborted_; });
  if (aborted_) throw Interrupted();
}

void Lockstep::set_hidden_wait(int worker, bool waits) {
  const std::lock_guard guard(mutex_);
  hidden_waits_ = hidden_waits_ || waits;
  irregular_ = irregular_ || !moving_;
  if (waits) lane(worker).operation = {.kind = Kind::call, .text = "goes on"};
  lane(worker).state = waits ? Lane::State::hidden_wait : Lane::State::running;
  changed_.notify_one();
}

void Lockstep::record(const Event& event) {
  const std::lock_guard guard(mutex_);
  Lane& own = lane(event.worker);
  own.unlisted.push_back(event);
  if (event.type != Event::Type::answered) return;
  irregular_ = irregular_ || !moving_;
  own.in_server = own.known_waiting = false;
}

void Lockstep::abort() {
  {
    const std::lock_guard guard(mutex_);
    aborted_ = true;
    changed_.notify_one();
    for (auto& each : released_) each.notify_one();
  }
  simulator_.abort();
}

void Lockstep::check() {
  simulator_.context.database.check();
  simulator_.context.database.server.check_alive();
  if (!simulator_.waits.aborted()) return;
  threads_.rethrow();
  throw Interrupted();
}

void Lockstep::release(int user, Turn turn) {
  const std::lock_guard guard(mutex_);
  Lane& own = lane(user);
  const Operation& operation = own.operation;
  // The simulator sends a lock only once it is free; a real application's has its SQL as its text.
  own.in_server = operation.kind == Kind::sql || (operation.kind == Kind::lock && !operation.text.empty());
  own.wait_ends.reset();
  own.turn = turn;
  own.state = Lane::State::running;
  moving_ = true;
  released_[static_cast<size_t>(user)].notify_one();
}

void Lockstep::step(int user) {
  release(user, Turn::go);
  take_stock(user);
}

bool Lockstep::could_have_freed(int mover) {
  if (mover == nobody) return true;
  const Operation& operation = positions_[static_cast<size_t>(mover)].next;
  if (operation.is_private || (operation.kind == Kind::borrow)) return false;
  return operation.kind != Kind::sql || operation.footprint->everything || !operation.footprint->locks.empty() ||
         operation.isolation == Isolation::serializable || simulator_.program.application;
}

// Time decides only when the server is asked again, never what the answer is.
void Lockstep::settle(int mover) {
  auto start = RealClock::now();
  bool recheck = could_have_freed(mover);
  for (Duration patience = 300us;; patience = std::min<Duration>(patience * 3 / 2, 20ms)) {
    std::unique_lock guard(mutex_);
    const auto is_busy = [](const Lane& each) { return each.state == Lane::State::running && !each.known_waiting; };
    const bool calm = changed_.wait_for(
        guard, patience, [&] { return aborted_ || std::none_of(lanes_.begin(), lanes_.end(), is_busy); });
    std::vector<std::pair<int, Operation>> under_way;
    bool all_in_server = true;
    for (int user = 0; user < static_cast<int>(lanes_.size()); ++user) {
      if (lane(user).state != Lane::State::running) continue;
      under_way.emplace_back(user, lane(user).operation);
      all_in_server = all_in_server && lane(user).in_server;
    }
    guard.unlock();
    check();
    if (!all_in_server) continue;
    if (!under_way.empty() && (recheck || !calm) && !ask_server(under_way, RealClock::now() - start)) {
      recheck = true;
      continue;
    }
    guard.lock();
    const auto next = std::find_if(lanes_.begin(), lanes_.end(),
                                   [](const Lane& each) { return each.state == Lane::State::handing_over; });
    if (std::any_of(lanes_.begin(), lanes_.end(), is_busy)) continue;
    if (next == lanes_.end()) return;
    next->state = Lane::State::running;
    next->known_waiting = false;
    released_[static_cast<size_t>(next - lanes_.begin())].notify_one();
    start = RealClock::now();
    recheck = true;
  }
}

// True if all these statements wait, and will until somebody moves.
bool Lockstep::ask_server(const std::vector<std::pair<int, Operation>>& under_way, Duration since) {
  std::set<uint64_t> connections;
  for (const auto& [user, operation] : under_way) connections.insert(operation.connection);
  const ServerWaits rows = probe_.for_rows(connections);
  std::set<uint64_t> waiting = rows.waiting;
  const Program& program = simulator_.program;
  if (waiting != connections && (program.traits.locks_metadata || program.application)) {
    const std::set<uint64_t> listed = probe_.for_metadata_or_names();
    for (const auto& [user, operation] : under_way) {
      // The list shows a waiter until its thread has run again.
      const bool named = operation.kind == Kind::lock && !operation.resource.empty();
      if (listed.contains(operation.connection) &&
          (named ? probe_.is_held_against(operation.resource, operation.connection) : since > 10ms)) {
        waiting.insert(operation.connection);
      }
    }
  }
  if (rows.deadlock == ServerWaits::Deadlock::certain ||
      (rows.deadlock == ServerWaits::Deadlock::possible && since < 25ms)) {
    waiting.clear();
  }
  const std::lock_guard guard(mutex_);
  for (const auto& [user, operation] : under_way) {
    lane(user).known_waiting = lane(user).in_server && waiting.contains(operation.connection);
    lane(user).waits_for_row = rows.waiting.contains(operation.connection);
  }
  return waiting == connections;
}

void Lockstep::take_stock(int mover) {
  settle(mover);
  const std::lock_guard guard(mutex_);
  if (mover != nobody) place(mover, mover);
  for (int user = 0; user < static_cast<int>(lanes_.size()); ++user) {
    if (user != mover) place(user, mover);
  }
  moving_ = false;
}

// Moves the user's events into the history, and notes where the user stands.
void Lockstep::place(int user, int mover) {
  Lane& own = lane(user);
  Position& position = positions_[static_cast<size_t>(user)];
  if (position.state == Position::State::waiting && !own.unlisted.empty()) {
    std::string& reason = history_[own.wait_event].answer.text;
    if (mover != nobody && reason.starts_with("for")) reason += fmt::format(" of user {}", mover + 1);
    own.wait_ends.reset();
  }
  for (auto& event : std::exchange(own.unlisted, {})) history_.push_back(std::move(event));
  position = {Position::State::waiting, own.operation, own.outcome};
  std::string reason = own.operation.kind == Kind::lock ? "for the lock" : "for a metadata lock";
  if (own.waits_for_row) reason = "for a row lock";
  if (own.state == Lane::State::hidden_wait) reason = "inside the application";
  Duration timeout = row_lock_timeout_;
  if (own.state == Lane::State::done || own.state == Lane::State::standing) {
    const bool may_block = own.state == Lane::State::standing && own.operation.timeout > Duration::zero() &&
                           (own.operation.kind != Kind::lock || own.operation.text.empty());
    Names names;
    for (const int other : may_block ? simulator_.obstacle(user, own.operation).workers : std::vector<int>()) {
      names.push_back(other == user ? "itself" : fmt::format("user {}", other + 1));
    }
    position.state = own.state == Lane::State::done ? Position::State::done
                     : names.empty()                ? Position::State::ready
                                                    : Position::State::blocked;
    if (names.empty()) return own.wait_ends.reset();
    reason = "for " + join(names, " and ");
    timeout = own.operation.timeout;
  }
  if (own.wait_ends) return;
  own.wait_ends = {simulator_.waits.clock.now() + timeout, waits_begun_++};
  own.wait_event = history_.size();
  history_.push_back(
      {.type = Event::Type::waits, .worker = user, .operation = own.operation, .answer = {.text = reason}});
}

// As on the server, the one that closed the circle.
std::optional<int> Lockstep::named_deadlock_victim() {
  WaitGraph graph;
  for (int user = 0; user < static_cast<int>(lanes_.size()); ++user) {
    const auto& [state, next, outcome] = positions_[static_cast<size_t>(user)];
    if (state == Position::State::blocked && next.kind == Kind::lock && next.lock == LockKind::named) {
      graph.add(next.connection, simulator_.obstacle(user, next).connection);
    }
  }
  const std::set<uint64_t> circled = graph.circled();
  std::optional<int> victim;
  for (int user = 0; user < static_cast<int>(lanes_.size()); ++user) {
    const auto& [state, next, outcome] = positions_[static_cast<size_t>(user)];
    if (state != Position::State::blocked || !circled.contains(next.connection)) continue;
    if (!victim || lane(user).wait_event > lane(*victim).wait_event) victim = user;
  }
  return victim;
}

void Lockstep::time_out() {
  if (const auto victim = named_deadlock_victim()) {
    release(*victim, Turn::deadlock);
    return take_stock(*victim);
  }
  std::unique_lock guard(mutex_);
  moving_ = true;
  const auto is_hidden = [](const Lane& each) { return each.state == Lane::State::hidden_wait; };
  const auto first = std::min_element(lanes_.begin(), lanes_.end(), [](const Lane& a, const Lane& b) {
    return std::pair(!a.wait_ends, a.wait_ends) < std::pair(!b.wait_ends, b.wait_ends);
  });
  const auto has_news = [&] {
    return aborted_ || std::any_of(lanes_.begin(), lanes_.end(), [&](const Lane& each) {
             const bool was_waiting =
                 positions_[static_cast<size_t>(&each - lanes_.data())].state == Position::State::waiting;
             return was_waiting && !is_hidden(each) && (each.state != Lane::State::running || !each.known_waiting);
           });
  };
  const auto victim = static_cast<int>(first - lanes_.begin());
  if (has_news() || std::any_of(lanes_.begin(), lanes_.end(), is_hidden) || !first->wait_ends) {
    irregular_ = true;  // a wait that was only guessed ends by itself, and no timeout of ours may end another
  } else if (first->state == Lane::State::standing) {
    simulator_.waits.clock.skip_to(first->wait_ends->first);
    guard.unlock();
    release(victim, Turn::timeout);
    return take_stock(nobody);
  } else {
    simulator_.waits.clock.skip_to(first->wait_ends->first);
    first->cancelled = true;
    const uint64_t connection = first->operation.connection;
    guard.unlock();
    simulator_.context.database.server.cancel(connection);
    guard.lock();
  }
  while (!changed_.wait_for(guard, 1ms, has_news)) {
    guard.unlock();
    check();
    guard.lock();
  }
  guard.unlock();
  take_stock(nobody);
}

}  // namespace locktest
