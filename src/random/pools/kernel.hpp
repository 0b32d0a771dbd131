// Making Kokkos' stock pools, and values from the words of any pool.

#pragma once

#include <kindling/random/generator.hpp>
#include <memory>

#include "fill/traversal.hpp"
#include "random/distribution.hpp"
#include "random/key.hpp"

namespace kindling::detail {

using SharedSupply = std::shared_ptr<const WordSupply>;

/// A new pool on the executor's device.
SharedSupply new_xorshift64_pool(Executor executor, std::uint64_t seed);
SharedSupply new_xorshift1024_pool(Executor executor, std::uint64_t seed);

void draw_from_pool(const WordSupply& supply, const Distribution& distribution,
                    const Traversal& traversal);

/// A key made of a pool's next words.
Key key_from_supply(const WordSupply& supply);

inline Device device_of(const WordSupply& supply) {
  return supply.on_gpu() ? available_devices().back() : Device();
}

}  // namespace kindling::detail
