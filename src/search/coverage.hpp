#pragma once

#include "search/testbed.hpp"

namespace locktest::search {

// What the executions of a search have reached, taken together.
class Coverage {
 public:
  void add(const Trace& trace, const Program& program, bool values_are_equal);

  // The outcomes and statements of these paths that none did.
  [[nodiscard]] Names unreached(const std::vector<Path>& paths, const Program& program) const;

  [[nodiscard]] const Reached& reached() const { return reached_; }
  // By a request that went first, while another with its values could race it.
  [[nodiscard]] const Reached& reached_first() const { return reached_first_; }
  [[nodiscard]] bool any_success() const { return any_success_; }
  [[nodiscard]] bool met(Fault fault) const { return faults_.contains(fault); }
  // Users waited for each other inside the application, and their statements never interleaved.
  [[nodiscard]] bool never_overlapped() const { return hidden_waits_ && !interleaved_; }

 private:
  Reached reached_;
  Reached reached_first_;
  std::set<Fault> faults_;
  bool any_success_ = false;
  bool hidden_waits_ = false;
  bool interleaved_ = false;
};

}  // namespace locktest::search
