#pragma once

// Vector kernels, chosen at run time. Each makes a run of consecutive values on the calling thread,
// which must be in StandardFloatMode.

#include <cstdint>

#include "random/draw.hpp"

namespace kindling::detail {

/// Values [first, first + count) of the xorshift64 engine, in the draw's dtype.
void draw_run(const Draw& draw, Key key, std::int64_t first, std::int64_t count, void* out);

void permute_run(const Permutation& permutation, std::int64_t first, std::int64_t count,
                 std::int64_t* out);

/// Writes floats (doubles, for float64) in the draw's dtype, truncating them if it says so.
/// `values` is overwritten.
void finish_reals(const Draw& draw, Key key, std::int64_t first, std::int64_t count, void* values,
                  void* out);

void finish_integers(DType dtype, const std::int64_t* values, std::int64_t count, void* out);

}  // namespace kindling::detail
