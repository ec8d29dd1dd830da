#pragma once

#include <functional>
#include <map>
#include <memory>
#include <unordered_set>

#include "search/player.hpp"

namespace locktest::search {

// Goes through the orders of one case, those with the fewest preemptions first. It walks them in the model, and runs
// one only where it meets a step whose effect is not known yet, or a result that has not been judged.
class Orders {
 public:
  // Starts an execution of the case, has it played, and judges it.
  using Run = std::function<void(const Play&)>;

  // `tick` is called now and then between executions.
  Orders(
      bool prunes, Run run, std::function<void()> tick = [] {});

  // Covers every order with at most this many preemptions.
  void advance(int preemptions);

  // The fewest preemptions of an order that is not covered yet.
  [[nodiscard]] std::optional<int> next_depth() const;

  // Why some orders were left out, if any were.
  enum class Gap : uint8_t { none, unrepeatable, too_many };
  [[nodiscard]] Gap gap() const { return gap_; }

 private:
  struct Path {
    int choice = 0;
    std::shared_ptr<const Path> before;
  };

  // A choice that has not been followed. With no state, it is the start.
  struct Branch {
    std::shared_ptr<const State> state;
    std::shared_ptr<const Path> path;
  };

  void start_over();
  void follow(const Branch& branch, int preemptions);
  // Runs the order that starts with the path until the thing is known. False if it stays unknown.
  bool ensure(const std::shared_ptr<const Path>& path, const std::function<bool()>& is_known);

  bool prunes_;
  Run run_;
  std::function<void()> tick_;
  Knowledge knowledge_;
  std::multimap<int, Branch> frontier_;
  std::unordered_set<Hash> visited_;
  int fresh_starts_ = 0;
  bool must_start_over_ = false;
  Gap gap_ = Gap::none;
};

}  // namespace locktest::search
