#pragma once

#include <optional>

#include "result/evidence.hpp"
#include "scenario/program.hpp"

namespace locktest {

struct Pooled;

struct OpenTransaction {
  Pooled* connection = nullptr;
  OpenTransaction* outer = nullptr;
  Isolation isolation = Isolation::repeatable_read;
  bool has_snapshot = false;
  bool snapshot_predates_lock = false;
  bool holds_rows = false;
  bool wrote = false;
};

// Follows the reads, writes and locks of one request, and tells the orders that are known to go wrong.
class Witness {
 public:
  void lock_taken(OpenTransaction* transaction) {
    ++locks_;
    for (; transaction != nullptr; transaction = transaction->outer) {
      transaction->snapshot_predates_lock = transaction->has_snapshot;
    }
  }

  void lock_given_up() { --locks_; }

  [[nodiscard]] bool holds_lock(const OpenTransaction* transaction) const {
    while (transaction != nullptr && !transaction->holds_rows) transaction = transaction->outer;
    return locks_ > 0 || transaction != nullptr;
  }

  std::optional<Sign> statement_ran(const Statement& statement, OpenTransaction* transaction) {
    using Effect = Statement::Effect;
    if (statement.effect > Effect::write || (statement.effect == Effect::plain_read && !statement.reads_table())) {
      return std::nullopt;
    }
    const bool serializable = transaction != nullptr && transaction->isolation == Isolation::serializable;
    if (statement.effect == Effect::plain_read && !serializable) return plain_read(transaction);

    const bool writes = statement.effect == Effect::write;
    if (transaction != nullptr) {
      if (!transaction->holds_rows) transaction->snapshot_predates_lock |= transaction->has_snapshot;
      transaction->holds_rows = true;
      transaction->wrote |= writes;
      read_unguarded_ &= writes;
    }
    if (!writes || !ever_read_unguarded_) return std::nullopt;
    return read_unguarded_ ? Sign::unguarded_write : Sign::read_before_lock;
  }

 private:
  std::optional<Sign> plain_read(OpenTransaction* transaction) {
    read_unguarded_ = !holds_lock(transaction);
    ever_read_unguarded_ |= read_unguarded_;
    if (transaction == nullptr || transaction->isolation != Isolation::repeatable_read) return std::nullopt;
    transaction->has_snapshot = true;
    return transaction->snapshot_predates_lock ? std::optional(Sign::stale_snapshot) : std::nullopt;
  }

  int locks_ = 0;
  bool read_unguarded_ = false;  // the last read had no lock over it
  bool ever_read_unguarded_ = false;
};

}  // namespace locktest
