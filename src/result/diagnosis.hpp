#pragma once

#include <vector>

#include "result/result.hpp"

namespace locktest {

// The misuses of locks and transactions that were seen. Some are reported even when no data was `broken`.
std::vector<Diagnosis> diagnose_symptoms(const Evidence& evidence, bool broken);

// Why requests ended in technical failures. A remedy is given only where its cause was seen.
std::vector<Diagnosis> diagnose_failures(const Evidence& evidence, const Tally& tally);

// All that there is to say of a forced order. It has at least one unless the order is ok.
std::vector<Diagnosis> diagnose(const Finding& finding);

// Clears an early read that the comparison with a serial order does not blame, such as that of a parent's id.
void defer_to_anomaly(Evidence& evidence, const Finding& finding);

}  // namespace locktest
