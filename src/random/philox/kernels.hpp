// The kernels of philox.

#pragma once

#include "fill/rows.hpp"
#include "random/philox/bounds.hpp"
#include "random/philox/call.hpp"

namespace kindling::detail {

// In host_kernel.cpp: with vectors, on the calling thread. `bounds` matters only to a uniform.

/// Elements [first, first + count). A block is made once for all its values among them.
void draw_philox_run(const PhiloxCall& call, const CardBounds& bounds, std::int64_t first,
                     std::int64_t count, void* out);
/// A Gatherer.
void draw_philox_scattered(const PhiloxCall& call, const CardBounds& bounds,
                           const std::uint64_t* numbers, int count, void* out);

// In portable_kernel.cpp: with Kokkos, on any device.

void draw_philox_portably(const PhiloxCall& call, const CardBounds& bounds, const Traversal& to);
void draw_philox_portably(const PhiloxCall& call, const CardBounds& bounds,
                          const RowDestination& to);

}  // namespace kindling::detail
