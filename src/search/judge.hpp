#pragma once

#include "search/schedule.hpp"
#include "search/serial_orders.hpp"

namespace locktest::search {

// Thrown once every invariant has been set aside, so that the serial orders must judge instead.
class NoInvariantLeft : public std::exception {};

struct Judged {
  Trace trace;
  Inspection inspection;
  Verdict verdict = Verdict::ok;
  std::optional<Diagnosis> doubt;
  // Where the serial orders judge.
  Copies::Changes changes;
  bool is_loosely_serial = false;
};

// Judges executions: by the invariants, or else by the serial orders of the same users.
class Judge {
 public:
  // Call it on the fresh setup.
  Judge(Testbed& testbed, bool by_serial_orders);

  Judged run(const Case& of, const Play& play);
  Judged run_in_turn(const Case& of);

  // With its timeline and its diagnoses. It runs serial orders to compare with.
  Finding explain(const Case& of, const Judged& judged);

  // Runs a failed order again, and returns that run if the failure repeats.
  std::optional<Judged> repeat(const Case& of, const Judged& first);

  // Whether a failure that did not repeat came from the clock, or from lots that a serial order can draw too.
  bool is_by_chance(const Case& of, const Judged& first);

  // What was left out of the judging.
  [[nodiscard]] Names notes() const;

  // Goes back to the tables' own ids if large ones make requests act otherwise, as where a code is made of one.
  void choose_ids(const CaseMaker& maker);

 private:
  void set_aside_goals(Inspection& inspection, bool serial);
  std::optional<Anomaly> find_anomaly(const Case& of, const Events& history);

  Testbed& testbed_;
  Names failing_at_first_;
  Names goals_;
  std::optional<SerialOrders> serial_orders_;
};

}  // namespace locktest::search
