// A hash of bytes that shares no code with the library's digest.

#pragma once

#include <cstddef>
#include <cstdint>

/// FNV-1a.
inline std::uint64_t hash_of(const void* data, std::size_t bytes,
                             std::uint64_t hash = 0xcbf29ce484222325) {
  for (std::size_t i = 0; i < bytes; ++i)
    hash = (hash ^ static_cast<const unsigned char*>(data)[i]) * 0x100000001b3;
  return hash;
}
