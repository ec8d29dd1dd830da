#pragma once

#include <map>

#include "history/history.hpp"
#include "result/result.hpp"

namespace locktest {

// Counts the requests and finds where their time went, in memory that does not grow with their number.
class TimingChecker {
 public:
  TimingChecker(std::vector<OutcomeType> outcomes, Names endpoints);

  void add(const Event& event);

  [[nodiscard]] int64_t completed() const { return all_.count(); }
  [[nodiscard]] Tally tally() const;
  [[nodiscard]] Load load() const;
  [[nodiscard]] Latency queue_wait() const { return queue_wait_.summary(); }

 private:
  // Of the rows or locks that a statement takes, those that it took most often lately.
  struct Favourite {
    uint64_t key = 0;
    int64_t count = 0;
    int64_t weight = 0;
    Duration held{};
  };

  struct Site {
    int64_t count = 0;
    Duration spent{};
    Duration held{};
    bool is_row = true;
    std::array<Favourite, 4> favourites;
  };

  struct Hold {
    Site* site = nullptr;
    uint64_t owner = 0;  // the connection for rows, else a digest of the lock's name
    uint64_t key = 0;
    Duration since{};
  };

  struct Worker {
    std::vector<Hold> holds;
    Duration holding_since{};
  };

  struct Endpoint {
    Histogram latency;
    std::vector<int64_t> outcomes;
  };

  void answered(Worker& worker, const Event& event);
  void hold(Worker& worker, const Hold& taken);
  void release(Worker& worker, uint64_t owner, Duration at);
  void ended(const Event& event);
  [[nodiscard]] std::optional<Ceiling> ceiling() const;

  std::vector<OutcomeType> outcomes_;
  Names endpoint_names_;
  std::vector<Histogram> by_outcome_;
  std::vector<Endpoint> endpoints_;
  Histogram all_;
  Histogram queue_wait_;
  Load load_;
  std::map<const Statement*, Site> sites_;
  std::vector<Worker> workers_;
  int64_t in_flight_ = 0;
  int connections_ = 0;
};

}  // namespace locktest
