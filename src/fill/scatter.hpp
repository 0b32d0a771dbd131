// From a panel in cache to memory of any strides.

#pragma once

#include <cstdint>

namespace kindling::detail {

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

void scatter_panel(const Scatter& scatter, std::int64_t element_bytes);

}  // namespace kindling::detail
