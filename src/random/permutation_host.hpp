// The vector kernel for large permutations, chosen at run time.

#pragma once

#include <cstdint>

#include "random/transforms/feistel.hpp"

namespace kindling::detail {

/// Elements [first, first + count) of the network's order.
void permute_run(const Feistel& network, std::int64_t first, std::int64_t count, std::int64_t* out);

}  // namespace kindling::detail
