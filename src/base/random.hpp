#pragma once

#include <cstdint>
#include <random>
#include <string>

#include <fmt/format.h>

#include "base/hash.hpp"

namespace locktest {

// What a stream of numbers is for. Each use has its own, so that turning on a fault changes no user's values.
enum class Stream : uint8_t { variables, arrivals, faults, backoff };

// SplitMix64. It is seeded for each request, which the standard engines are too slow for, and it gives the same
// numbers with every standard library, which their distributions do not.
class Random {
 public:
  Random(uint64_t seed, Stream stream, int64_t user) : state_(seed) {
    state_ = next() + static_cast<uint64_t>(stream);
    state_ = next() + static_cast<uint64_t>(user);
    state_ = next();
  }

  uint64_t next() { return scramble(state_ += 0x9E3779B97F4A7C15); }

  // In [0, 1).
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

 private:
  uint64_t state_;
};

// Twelve hex digits that no other run will pick.
inline std::string unique_token() {
  std::random_device device;
  return fmt::format("{:08x}{:04x}", device(), device() & 0xFFFF);
}

}  // namespace locktest
