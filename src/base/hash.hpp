#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace locktest {

using Hash = uint64_t;

// SplitMix64's finaliser.
constexpr uint64_t scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

// Depends on the order of the parts, which are numbers, enumerators or text.
template <class... Parts>
Hash mix(Hash hash, const Parts&... parts) {
  const auto bits_of = [](const auto& part) {
    if constexpr (std::is_convertible_v<decltype(part), std::string_view>) {
      return std::hash<std::string_view>()(part);
    } else {
      return static_cast<uint64_t>(part);
    }
  };
  ((hash = scramble(scramble(hash + 1) + bits_of(parts))), ...);
  return hash;
}

}  // namespace locktest
