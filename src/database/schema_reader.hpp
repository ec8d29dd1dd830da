#pragma once

#include "mysql/scratch.hpp"
#include "sql/schema.hpp"

namespace locktest {

Schema read_schema(mysql::Scratch& scratch);

}  // namespace locktest
