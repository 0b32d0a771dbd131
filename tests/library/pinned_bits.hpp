// The released stream. That these bits are the right ones is shown by tests/program/test_stream.py,
// which follows docs/stream.md, by test_philox.py, and by the cases recorded from PyTorch.

#pragma once

#include "fnv_hash.hpp"

/// Of recipes_of_every_kind({5003}) and ({7, 11}), one after another.
inline constexpr std::uint64_t pinned_xorshift64 = 0x73142e64c5a006f4;
inline constexpr std::uint64_t pinned_mt19937 = 0xfbe2d8c4d664f7e9;
inline constexpr std::uint64_t pinned_philox = 0x40b1e05f732f44fe;
/// The same of recipes_of_further_kinds, which test_fields.py and test_distributions.py specify.
inline constexpr std::uint64_t pinned_further_kinds = 0x32f95bf617db1a8c;
/// And of recipes_of_further_fields, which test_points.py and test_solenoidal.py specify.
inline constexpr std::uint64_t pinned_further_fields = 0x42e88ff1723b8ace;

/// Of the initialisers that have no recipe, as distribution_test.cpp calls them.
inline constexpr std::uint64_t pinned_orthogonal = 0x6b43287b633bbb71;
inline constexpr std::uint64_t pinned_sparse = 0x3ba693da3a01ff20;

/// Of the draws in consumer.cpp, which test_kernels.py holds to docs/stream.md.
inline constexpr std::uint64_t pinned_keyed_pool = 0xc4119becead7eae1;
