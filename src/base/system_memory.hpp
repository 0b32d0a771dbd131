// What the operating system says of memory.

#pragma once

#include <cstdint>

namespace kindling::detail {

/// The bytes that the system, or this process's control group, could still provide.
std::int64_t available_host_memory();

/// The most that this process has held at one time.
std::int64_t peak_resident_bytes();
/// Of the largest cache that one core has.
std::int64_t last_cache_bytes();

}  // namespace kindling::detail
