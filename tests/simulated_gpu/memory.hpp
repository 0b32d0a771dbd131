// The simulated device's allocations.

#pragma once

#include <cstdint>

#include "machine.hpp"

namespace simulated {

/// With the values of cudaMemoryType.
enum class Place : std::uint8_t { pageable, pinned, device, managed };

inline constexpr u64 memory_bytes = u64{1} << 30;

/// Full of a pattern that no test expects. Null if the device has no room.
void* allocate(u64 bytes, Place place);
void release(void* address);
Place place_of(const void* address);

}  // namespace simulated
