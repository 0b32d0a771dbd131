// The engine that gives the numbers of PyTorch's CPU generator.

#pragma once

#include "random/engine.hpp"

namespace kindling::detail {

std::unique_ptr<EngineState> start_mt19937(const EngineRow& row, std::uint64_t seed);

}  // namespace kindling::detail
