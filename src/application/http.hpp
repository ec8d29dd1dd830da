#pragma once

#include <atomic>
#include <memory>

#include "base/duration.hpp"
#include "simulator/caller.hpp"

namespace locktest::application {

constexpr Duration answer_patience = std::chrono::minutes(2);
constexpr size_t answer_limit_mb = 16;

// One worker's HTTP connections and cookies. It follows no redirect and uses no proxy.
class HttpClient {
 public:
  // Requests return with no answer once `aborted` is set.
  explicit HttpClient(const std::atomic<bool>& aborted);

  // Throws EnvironmentError for an answer past the limit.
  Response send(const std::string& origin, const Call& call);
  [[nodiscard]] bool timed_out() const { return timed_out_; }

  // In libcurl's format, whose last field is the value.
  [[nodiscard]] Names cookies() const;
  void set_cookies(const Names& cookies);

 private:
  std::unique_ptr<void, void (*)(void*)> handle_;
  bool timed_out_ = false;
};

}  // namespace locktest::application
