#pragma once

#include "check/symptoms.hpp"
#include "database/database.hpp"
#include "subject/settings.hpp"

namespace locktest {

// What the checker saw, with the server's account of the last deadlock.
Evidence gather_evidence(const SymptomChecker& checker, const Settings& settings, Database& database);

}  // namespace locktest
