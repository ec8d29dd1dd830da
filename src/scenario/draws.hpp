#pragma once

#include <cstdint>
#include <vector>

#include "scenario/program.hpp"

namespace locktest {

// All that chance decides for one request.
struct Draws {
  std::vector<int64_t> variables;  // by Program::variables
  std::vector<int64_t> branches;   // by Program::choices
  int64_t rand_seed = 0;           // for the server's RAND(); with 0 it is left alone

  bool operator==(const Draws&) const = default;
};

// Depends on the seed and the user alone, so the same users come whatever the workers do. Reuses `draws`.
void draw(const Program& program, uint64_t seed, int64_t user, Draws& draws);

}  // namespace locktest
