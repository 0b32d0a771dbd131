// The random orders that a key gives, of which any part can be made alone.

#pragma once

#include "fill/rows.hpp"
#include "random/key.hpp"
#include "random/transforms/feistel.hpp"

namespace kindling::detail {

/// Fills a box of the order of 0 to n - 1, n being the whole tensor's size.
void fill_permutation(Key key, const Destination& to);
void fill_permutation(Key key, const RowDestination& to);

/// Fills host memory from an order that is held whole.
void fill_from_order(const std::int64_t* order, const Destination& to);

// In permutation_portable.cpp: the Kokkos kernels, for any execution space.
void permute_portably(const Feistel& network, const Destination& to);
void permute_portably(const Feistel& network, const RowDestination& to);
void shuffle_portably(Key key, const RowDestination& to);

}  // namespace kindling::detail
