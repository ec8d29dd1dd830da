#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "simulator/waits.hpp"
#include "subject/subject.hpp"

namespace locktest {

// The queues of requests that wait to be served together. For each key, one batch is under way at a time.
class Batches {
 public:
  struct Member {
    int worker = 0;
    User user;
  };

  explicit Batches(Waits& waits) : waits_(waits), outcomes_(static_cast<size_t>(waits.workers())) {}

  void join(const std::string& key, Member member);

  // The worker that leads a batch under way, if that keeps this one waiting.
  [[nodiscard]] std::vector<int> blockers(const std::string& key, int worker) const;

  // The requests that this worker must now serve, its own among them; or none, once another has served it.
  std::vector<Member> await(const std::string& key, int worker, size_t most);

  // Gives the first `granted` members one outcome and the others another.
  void finish(const std::string& key, const std::vector<Member>& members, size_t granted, Outcome first, Outcome rest);

  [[nodiscard]] std::optional<Outcome> outcome(int worker) const;

 private:
  struct Queue {
    std::deque<Member> waiting;
    std::optional<int> leader;
  };

  Waits& waits_;
  std::map<std::string, Queue> queues_;
  std::vector<std::optional<Outcome>> outcomes_;  // by worker
};

}  // namespace locktest
