// The size of a tile, the unit in which words become values. docs/development.md draws one.

#pragma once

namespace kindling::detail {

/// An element's place in a tile is turn * 32 * (values a turn) + value * 32 + lane.
inline constexpr int tile_lanes = 32;
inline constexpr int tile_steps = 16;

}  // namespace kindling::detail
