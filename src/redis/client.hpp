#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/text.hpp"

struct redisContext;

namespace locktest::redis {

struct Endpoint {
  std::string host;
  int port = 6379;
  std::string socket;  // used in place of the host when set
  int64_t database = 0;
  std::string user;
  std::string password;

  [[nodiscard]] std::string address() const;
};

// [redis://][[user]:password@]host[:port][/database], or the path of a socket. Throws UsageError, which never shows the
// password.
Endpoint parse_endpoint(std::string_view text);

struct Reply {
  int64_t integer = 0;
  std::string text;
  std::vector<Reply> items;
};

// One blocking connection. Every failure, a silent server included, throws EnvironmentError.
class Client {
 public:
  explicit Client(const Endpoint& endpoint);

  Reply call(const std::vector<std::string_view>& command);

  // Waits without limit for the next message of a subscription.
  Reply receive();

  // Any thread may call it, and a blocked call throws.
  void sever();

 private:
  void log_in(const Endpoint& endpoint);
  Reply take(void* reply);

  std::string address_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

}  // namespace locktest::redis
