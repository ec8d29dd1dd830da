#pragma once

#include "search/comparer.hpp"
#include "search/testbed.hpp"

namespace locktest::search {

// The way out where a table or a column, named just before, keeps the serial orders from judging.
constexpr const char* invariant_or_ignore = "write an invariant, or name it under 'ignore' if it does not matter";

std::vector<int> everyone(const Case& of);
Case without_fault(Case of);

// Holds executions against the serial orders of the same users.
class SerialOrders {
 public:
  explicit SerialOrders(Testbed& testbed) : testbed_(testbed), comparer_(testbed.schema(), testbed.program.ignore) {}

  struct Comparison {
    std::vector<Difference> differences;            // from the nearest
    std::optional<Diagnosis> doubt;                 // where they cannot tell right from wrong
    std::optional<std::vector<int>> loosely_alike;  // a serial order
    bool ends_alike = false;                        // as a serial order of all the users
  };

  Comparison compare(const Case& of, const Trace& trace, const Copies::Changes& changes);
  // The requests draw lots, so each serial order has several results, and is run many times before it is said to lack
  // one.
  void expect_chance() { by_chance_ = true; }
  // They will be run again.
  void forget() { references_of_.reset(); }
  [[nodiscard]] const Names& uncompared() const { return comparer_.learnt(); }

 private:
  struct Reference {
    Trace trace;
    Copies::Changes changes;
  };

  const std::vector<Reference>& references(const std::vector<int>& order);
  Reference serve(const std::vector<int>& order);
  void learn_from_repeat(const std::vector<int>& order, bool with_other_ids = false);
  Comparison draw_lots(const Case& of, const Trace& trace, const Copies::Changes& changes, Comparison found);
  Comparison nearest(const Case& of, const Trace& trace, const Copies::Changes& changes);
  // True if they match. Else `nearest` learns from it.
  bool hold_against(const Reference& serial, const std::vector<int>& order, const Trace& trace,
                    const Copies::Changes& changes, Comparison& nearest) const;
  [[nodiscard]] std::optional<Difference> compare_outcomes(const Trace& trace, const std::vector<int>& order,
                                                           const Reference& serial) const;
  [[nodiscard]] std::vector<int> dispensable_users(const Trace& trace, bool ends_as_a_serial_order) const;
  [[nodiscard]] std::optional<Diagnosis> doubt_overwrites(const Trace& trace, const Copies::Changes& changes,
                                                          const Reference& match) const;

  Testbed& testbed_;
  Comparer comparer_;
  std::optional<Case> references_of_;
  std::map<std::vector<int>, std::vector<Reference>> references_;  // each result that an order has had
  bool by_chance_ = false;
  bool tried_other_ids_ = false;
};

}  // namespace locktest::search
