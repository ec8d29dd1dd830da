#pragma once

#include "search/comparer.hpp"
#include "search/schedule.hpp"
#include "search/testbed.hpp"

namespace locktest::search {

// Thrown once every invariant has been set aside, so that the serial orders must judge instead.
class NoInvariantLeft : public std::exception {};

struct Judged {
  Trace trace;
  Inspection inspection;
  Verdict verdict = Verdict::ok;
};

// Judges executions: by the invariants, or else by the serial orders of the same users.
class Judge {
 public:
  // Call it on the fresh setup.
  Judge(Testbed& testbed, bool by_serial_orders);

  Judged run(const Case& of, const Orders::Play& play);
  Judged run_in_turn(const Case& of);

  // With its timeline and its diagnoses. It runs serial orders to compare with.
  Finding explain(const Case& of, const Judged& judged);

  // Makes the next judgement run the serial orders again.
  void forget_serial_orders() { references_of_.reset(); }

  // What was left out of the judging.
  [[nodiscard]] Names notes() const;

  // Goes back to the tables' own ids if large ones make these cases act otherwise, as where a code is made of one.
  void choose_ids(const std::vector<Case>& cases);

 private:
  struct Reference {
    std::vector<Outcome> outcomes;  // in the order of serving
    Copies::Changes changes;
  };

  void set_aside_goals(Inspection& inspection, bool serial);
  const Reference& reference(const Case& of, const std::vector<int>& order);
  std::vector<Difference> differences(const Case& of, const Trace& trace);
  std::optional<Diagnosis> find_anomaly(const Case& of, const Events& history);

  Testbed& testbed_;
  Names failing_at_first_;
  Names goals_;
  std::optional<Comparer> comparer_;
  std::optional<Case> references_of_;
  std::map<std::vector<int>, Reference> references_;
};

}  // namespace locktest::search
