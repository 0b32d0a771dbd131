// Copying, transposing and searching host memory with vectors.

#pragma once

#include <cstdint>

#include "backend/memory.hpp"
#include "core/dtype.hpp"

namespace kindling::detail {

/// Makes the streamed stores of this thread visible to the others.
void flush_streamed_stores();

void copy_bytes(void* to, const void* from, std::int64_t bytes, Stores stores);

/// Writes `count` elements of `width` bytes.
void repeat_element(void* to, RawElement value, std::int64_t width, std::int64_t count,
                    Stores stores);

/// `places` must have room for this many elements beyond `count`.
inline constexpr int spare_places = 6;

/// Lists the places of the values that are not in [lowest, highest], and says how many they are.
int find_outside(const float* values, int count, float lowest, float highest, std::int32_t* places);
int find_outside(const double* values, int count, double lowest, double highest,
                 std::int32_t* places);

/// A matrix with consecutive rows, and where its elements go. Strides are in elements.
struct Scatter {
  const void* from;
  std::int64_t pitch;
  void* to;
  std::int64_t row_stride;
  std::int64_t column_stride;
  std::int64_t rows;
  std::int64_t columns;
  /// Whether the destination is too large for the cache, so that stores may as well bypass it.
  bool bypass_cache;
};

void scatter_buffer(const Scatter& scatter, std::int64_t element_bytes);

}  // namespace kindling::detail
