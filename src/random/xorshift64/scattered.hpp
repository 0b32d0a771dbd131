// The kernels of xorshift64 for elements that are not neighbours.

#pragma once

#include "fill/rows.hpp"
#include "random/distribution.hpp"
#include "random/key.hpp"

namespace kindling::detail {

/// In scattered_host.cpp: a Gatherer, with vectors.
void draw_scattered(const Distribution& distribution, Key key, const std::uint64_t* numbers,
                    int count, void* out);

/// In scattered_portable.cpp: a Kokkos kernel with a thread for each element.
void draw_rows_portably(const Distribution& distribution, Key key, const RowDestination& to);

}  // namespace kindling::detail
