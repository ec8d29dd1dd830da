#pragma once

#include <bitset>
#include <boost/container/flat_map.hpp>
#include <span>

#include "base/hash.hpp"
#include "history/execution.hpp"

// A model of an execution that is just fine enough to say: the same step from the same key has the same effect.
namespace locktest::search {

constexpr int most_users = 8;
using UserSet = std::bitset<most_users>;

// What the model keeps of an operation.
struct Access {
  Operation::Kind kind{};
  Operation::Delay delay{};
  Hash resource = 0;  // a lock, a pool, a batch or the clock
  Hash session = 0;
  int transaction = 0;
  Isolation isolation{};
  const Footprint* footprint = nullptr;
  bool has_subquery = false;
  bool can_block = false;

  [[nodiscard]] bool affects_everything() const { return footprint != nullptr && footprint->everything; }
};

// What one step led to, with the private steps after it and the statements that it set going.
struct Effect {
  struct Act {
    int user = 0;
    Access access;
    bool answered = false;  // else it was only sent
    bool failed = false;
    bool found = false;  // it met a row
    bool in_transaction = false;
    Hash learnt = 0;
    Hash resource_state = 0;
  };

  struct Stance {
    int user = 0;
    Position::State state{};  // never `blocked`, which depends on the others
    Access next;
    Outcome outcome{};
  };

  std::vector<Act> acts;
  std::vector<Stance> stances;
  Hash outline = 0;  // of all but the values, which can hold the time or a random number

  // The mover went on undisturbed, and disturbed nobody.
  [[nodiscard]] bool is_quiet() const;
};

// The effect of the step that added these events and led from those positions, if there were any, to these.
Effect effect_of(std::span<const Event> events, const std::vector<Position>& before,
                 const std::vector<Position>& positions);

class State {
 public:
  static constexpr int timeout = -1;  // in place of a user

  // Unless it `prunes`, no two paths lead to one state.
  State(size_t users, bool prunes) : users_(users), prunes_(prunes) {}

  // The effect must outlive the state.
  void apply(int mover, const Effect& effect);

  // Who may move, the one that moved last first. Also notes who has begun to wait.
  std::vector<int> settle(UserSet blocked);
  [[nodiscard]] bool preempts(int user, const std::vector<int>& movable) const;
  [[nodiscard]] bool finished() const;
  [[nodiscard]] const Effect::Stance& stance(int user) const { return *users_[static_cast<size_t>(user)].stance; }
  [[nodiscard]] int users() const { return static_cast<int>(users_.size()); }

  // All that the user's next step depends on, as long as no waiter is involved in it.
  [[nodiscard]] Hash key(int user) const;
  // The same with all that a waiter can add; 0 if nobody waits.
  [[nodiscard]] Hash key_with_waiters(int user) const;
  [[nodiscard]] Hash whole() const;
  [[nodiscard]] Hash identity() const { return mix(whole(), last_); }
  // Of a finished state: equal for those with the same data and outcomes.
  [[nodiscard]] Hash result() const;

 private:
  using Versions = boost::container::flat_map<Hash, Hash>;

  struct User {
    Hash past = 0;  // all that it has learnt
    const Effect::Stance* stance = nullptr;
    bool others_progressed = false;
  };

  // A statement whose transaction is open.
  struct Entry {
    size_t table = 0;
    int user = 0;
    int transaction = 0;
    bool writes = false;
    Hash hash = 0;
  };

  struct Snapshot {
    Versions committed;
    bool certain = false;  // a read may have been optimised away, and then took no snapshot
  };

  [[nodiscard]] Hash inputs(int user, const Access& access, bool with_others_locks) const;
  [[nodiscard]] Hash locks_digest() const;
  void add(const Effect::Act& act);
  void add_statement(const Effect::Act& act, Hash hash);
  void end_transaction(int user, int transaction, bool commits);
  void note_progress(int user);

  std::vector<User> users_;
  std::vector<Entry> entries_;  // by table and user, and then in the order they came
  Versions committed_;          // by table
  Versions shared_;             // counters and resources
  boost::container::flat_map<std::pair<int, int>, Snapshot> snapshots_;
  std::vector<int> waiting_order_;
  Hash epoch_ = 0;  // the whole state at the last step that could affect anything
  int last_ = timeout;
  bool prunes_;
};

}  // namespace locktest::search
