#pragma once

// The released stream. That these bits are the right ones is shown by tests/program/test_stream.py,
// which follows docs/stream.md, and by the cases recorded from PyTorch.

#include <cstddef>
#include <cstdint>

/// FNV-1a.
inline std::uint64_t hash_of(const void* data, std::size_t bytes,
                             std::uint64_t hash = 0xcbf29ce484222325) {
  for (std::size_t i = 0; i < bytes; ++i)
    hash = (hash ^ static_cast<const unsigned char*>(data)[i]) * 0x100000001b3;
  return hash;
}

/// Of recipes_of_every_kind({5003}) and ({7, 11}), one after another.
inline constexpr std::uint64_t pinned_xorshift64 = 0x73142e64c5a006f4;
inline constexpr std::uint64_t pinned_mt19937 = 0xfbe2d8c4d664f7e9;
