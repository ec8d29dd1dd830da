#pragma once

#include "search/testbed.hpp"

// A threshold can lie inside an expression, as where a level is worked out from points. No statement shows it, but a
// column that the first requests left alone then changes. Both functions look for that in up to `most` requests.
namespace locktest::search {

// Two requests to race, and the state that they start from.
struct Edge {
  Earlier earlier;
  Draws first;
  Draws second;
};

// Where these requests, taken together, first leave another value.
std::vector<Edge> edges_at_change_of_value(Testbed& testbed, Earlier earlier, int64_t most);

// Where the mover's requests first make the reader go otherwise or write another value, as edits do with the total
// that decides an approval. The reader is only tried after so many of them, since it may well end the walk.
std::vector<Edge> edges_at_change_in(const Path& reader, const Path& mover, Testbed& testbed, const CaseMaker& maker,
                                     int64_t most);

}  // namespace locktest::search
