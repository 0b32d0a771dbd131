// The engines on Kokkos' stock pools, whose values follow the schedule of the threads.

#pragma once

#include "random/engine.hpp"

namespace kindling::detail {

std::unique_ptr<EngineState> start_xorshift64_pool(const EngineRow& row, std::uint64_t seed);
std::unique_ptr<EngineState> start_xorshift1024_pool(const EngineRow& row, std::uint64_t seed);

}  // namespace kindling::detail
