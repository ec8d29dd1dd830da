#pragma once

#include "search/judge.hpp"

// Serial runs before a search, which show what it can rely on.
namespace locktest::search {

// Whether a real application does the same again from the same data. The first runs warm it up.
bool is_repeatable(Judge& judge, const CaseMaker& maker);

// Sets apart each variable that is unlikely to repeat, and whose equal values fail with no race. Returns those.
std::vector<size_t> set_ids_apart(Judge& judge, CaseMaker& maker);

}  // namespace locktest::search
