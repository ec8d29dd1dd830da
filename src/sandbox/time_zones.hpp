#pragma once

#include <functional>

#include "mysql/server.hpp"

namespace locktest::sandbox {

// Fills a throw-away server's time-zone tables with the machine's zones of the wanted names.
void load_time_zones(mysql::Server& server, const std::function<bool(const std::string& name)>& is_wanted);

}  // namespace locktest::sandbox
