#pragma once

#include <utility>

#include "base/random.hpp"
#include "history/history.hpp"
#include "subject/settings.hpp"

namespace locktest {

// The faults that one request is to meet, and where. Each strikes at most once.
class FaultPlan {
 public:
  FaultPlan() = default;
  FaultPlan(const Settings& settings, int64_t user) {
    const Faults& faults = settings.faults;
    Random random(static_cast<uint64_t>(settings.seed), Stream::faults, user);
    for (size_t i = 0; i < due_.size(); ++i) {
      due_[i] = random.fraction() < faults.chances[i] && (faults.only_user == 0 || faults.only_user == user);
    }
  }

  // A holder is struck before the first write that follows another statement inside a lock or a transaction, or that
  // commits by itself; failing that, before its COMMIT.
  bool is_holder_point(bool writes, bool in_lock, bool in_transaction) {
    const bool follows = (in_lock || in_transaction) && std::exchange(has_run_, true);
    return writes && (follows || !in_transaction);
  }

  // The same for an operation on the wire, in a transaction that `wrote` or not.
  bool is_holder_point(const Operation& operation, bool wrote, bool in_lock) {
    if (operation.kind != Operation::Kind::sql) return operation.kind == Operation::Kind::commit && wrote;
    return is_holder_point(operation.statement->effect == Statement::Effect::write, in_lock, operation.transaction > 0);
  }

  bool strikes(Fault fault) { return std::exchange(due_[index_of(fault)], false); }

 private:
  std::array<bool, fault_names.size()> due_{};
  bool has_run_ = false;
};

}  // namespace locktest
