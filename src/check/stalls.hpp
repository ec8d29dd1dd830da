#pragma once

#include <optional>

#include "history/history.hpp"

namespace locktest {

// Knows what each worker has sent and is still waiting for.
class StallChecker {
 public:
  void add(const Event& event);

  // "22 for a connection of the main pool", one for each thing waited for.
  [[nodiscard]] Names describe() const;

  // When the oldest unanswered COMMIT was sent.
  [[nodiscard]] std::optional<Duration> oldest_commit() const;

 private:
  struct Pending {
    std::optional<Operation::Kind> kind;
    const Statement* statement = nullptr;
    std::string resource;
    Duration since{};
  };

  std::vector<Pending> workers_;
};

}  // namespace locktest
