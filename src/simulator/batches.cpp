#include "simulator/batches.hpp"

namespace locktest {

void Batches::join(const std::string& key, Member member) {
  const Waits::Guard guard = waits_.lock();
  outcomes_[static_cast<size_t>(member.worker)].reset();
  queues_[key].waiting.push_back(std::move(member));
}

std::vector<int> Batches::blockers(const std::string& key, int worker) const {
  const Waits::Guard guard = waits_.lock();
  if (outcomes_[static_cast<size_t>(worker)] || !queues_.at(key).leader) return {};
  return {*queues_.at(key).leader};
}

std::vector<Batches::Member> Batches::await(const std::string& key, int worker, size_t most) {
  Waits::Guard guard = waits_.lock();
  const auto& outcome = outcomes_[static_cast<size_t>(worker)];
  while (!outcome && queues_.at(key).leader) waits_.park(guard, worker, Waits::Kind::idle, forever);
  waits_.slot(worker).signalled = false;
  if (outcome) return {};
  auto& [waiting, leader] = queues_.at(key);
  leader = worker;
  // The longest waiting come first. A leader from further back takes the last place.
  const auto end = waiting.begin() + static_cast<ptrdiff_t>(std::min(most, waiting.size()));
  const auto own_place =
      std::find_if(waiting.begin(), waiting.end(), [&](const Member& member) { return member.worker == worker; });
  if (own_place >= end) std::rotate(end - 1, own_place, own_place + 1);
  std::vector<Member> members(std::make_move_iterator(waiting.begin()), std::make_move_iterator(end));
  waiting.erase(waiting.begin(), end);
  return members;
}

void Batches::finish(const std::string& key, const std::vector<Member>& members, size_t granted, Outcome first,
                     Outcome rest) {
  const Waits::Guard guard = waits_.lock();
  const auto queue = queues_.find(key);
  const std::optional<int> leader = std::exchange(queue->second.leader, std::nullopt);
  if (queue->second.waiting.empty()) {
    queues_.erase(queue);
  } else {
    waits_.wake(guard, queue->second.waiting.front().worker);
  }
  for (size_t place = 0; place < members.size(); ++place) {
    outcomes_[static_cast<size_t>(members[place].worker)] = place < granted ? first : rest;
    if (members[place].worker != leader) waits_.wake(guard, members[place].worker);
  }
}

std::optional<Outcome> Batches::outcome(int worker) const {
  const Waits::Guard guard = waits_.lock();
  return outcomes_[static_cast<size_t>(worker)];
}

}  // namespace locktest
