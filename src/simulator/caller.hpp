#pragma once

#include <optional>
#include <string>

#include "base/text.hpp"

namespace locktest {

// An HTTP request, or with no method a command.
struct Call {
  int worker = 0;
  int instance = 0;
  int64_t user = 0;
  bool opens_request = false;  // so it starts from the cookies that `before` left
  std::string method;
  Names words;
  Names headers;
  std::optional<std::string> body;
};

struct Response {
  std::optional<unsigned> code;  // the status or the exit code; absent if there was no answer
  std::string body;
};

// Carries out the steps that go to a real application.
class Caller {
 public:
  Caller() = default;
  virtual ~Caller() = default;
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;

  virtual Response call(const Call& call) = 0;
  // Makes every call return. Any thread may call it.
  virtual void abort() = 0;
};

}  // namespace locktest
