// The default engine, whose values follow from their position. docs/stream.md specifies it.

#pragma once

#include "random/engine.hpp"

namespace kindling::detail {

std::unique_ptr<EngineState> start_xorshift64(const EngineRow& row, std::uint64_t seed);

}  // namespace kindling::detail
