#pragma once

#include <functional>

#include "scenario/names.hpp"

namespace locktest {

// An `http` or `command` step. `reaction` compiles an outcome or a list of steps.
CallStep compile_call(const Node& node, NameResolver& names, const std::function<Steps(const Node&)>& reaction);

// The `application` key, but for its steps.
Application read_application(const Node& node, NameResolver& names);

}  // namespace locktest
