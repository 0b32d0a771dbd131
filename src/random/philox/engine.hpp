// PyTorch's CUDA stream, on any device. docs/pytorch.md specifies it.

#pragma once

#include "random/engine.hpp"

namespace kindling::detail {

std::unique_ptr<EngineState> start_philox(const EngineRow& row, std::uint64_t seed);

}  // namespace kindling::detail
