#pragma once

#include "search/testbed.hpp"

namespace locktest::search {

// What the executions of a search have reached, taken together.
class Coverage {
 public:
  void add(const Trace& trace, const Program& program);

  // The outcomes and statements of these paths that none did.
  [[nodiscard]] Names unreached(const std::vector<Path>& paths, const Program& program) const;

  [[nodiscard]] bool met(const std::string& outcome) const { return outcomes_.contains(outcome); }
  [[nodiscard]] bool any_success() const { return any_success_; }
  [[nodiscard]] bool met(Fault fault) const { return faults_.contains(fault); }
  // Users waited for each other inside the application, and their statements never interleaved.
  [[nodiscard]] bool never_overlapped() const { return hidden_waits_ && !interleaved_; }

 private:
  std::set<std::string> outcomes_;
  std::set<std::string> statements_;  // by their places
  std::set<Fault> faults_;
  bool any_success_ = false;
  bool hidden_waits_ = false;
  bool interleaved_ = false;
};

}  // namespace locktest::search
