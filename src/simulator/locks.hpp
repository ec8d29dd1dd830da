#pragma once

#include "simulator/request.hpp"

namespace locktest {

// One lock scope of one request.
class HeldLock {
 public:
  enum class Result : uint8_t { held, timed_out, failed };

  HeldLock(Request& request, const LockScope& scope);

  // Sets `failure` if it failed.
  Result acquire(Flow& failure);

  // For a request that leaves the scope with `flow`. A failure to release does not change its outcome, since the
  // work may be committed by then.
  void release(Flow flow);

 private:
  Turn send(Operation::Kind kind);
  Result answer(bool granted);
  Result acquire_named(Flow& failure);
  Result acquire_lease();
  void release_named();
  bool holds_after_cancel();
  [[nodiscard]] std::string server_name() const;

  Request& request_;
  Simulator& simulator_;
  const LockScope& scope_;
  Claim claim_;
  Duration timeout_;
  bool reentered_ = false;
};

// Under which the claim holds its Redis lease.
std::string lease_token(const Simulator& simulator, const Claim& claim);

}  // namespace locktest
