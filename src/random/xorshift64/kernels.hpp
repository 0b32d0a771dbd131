// The kernels of the default engine. docs/stream.md specifies their values.

#pragma once

#include "backend/memory.hpp"
#include "loops/rows.hpp"
#include "random/distribution.hpp"
#include "random/key.hpp"

namespace kindling::detail {

// In portable.cpp: Kokkos kernels for any execution space.

void draw_portably(const Distribution& distribution, Key key, const BoxLoops& to);
void draw_rows_portably(const Distribution& distribution, Key key, const RowDestination& to);

// In tuned.cpp: Highway kernels for the calling thread, which must be in StandardFloatMode.

/// Makes the values [first, first + count), in the distribution's dtype.
void draw_run(const Distribution& distribution, Key key, std::int64_t first, std::int64_t count,
              void* out, Stores stores);
/// Makes the values of any numbers, as a Gatherer does.
void draw_scattered(const Distribution& distribution, Key key, const std::uint64_t* numbers,
                    int count, void* out);

}  // namespace kindling::detail
