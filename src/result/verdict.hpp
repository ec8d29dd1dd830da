#pragma once

#include "result/result.hpp"

namespace locktest {

// What requests that have ended amount to, under load and in a forced order alike.
Verdict verdict_of(const Tally& tally, const Inspection& inspection);

// Sets the verdict, its reason and the diagnoses from what the run and its search found.
void judge(Run& run);

// "all 212 orders of 2 users in 6 cases with stock = 1".
std::string coverage(const Exploration& exploration);

}  // namespace locktest
