// Adding up several rows side by side, each in its own order.

#pragma once

#include <cstdint>

namespace kindling::detail {

inline constexpr std::int64_t rows_summed = 16;

struct RowSums {
  /// One for each of `rows_summed` rows, to which its terms are added.
  double* totals;
  const void* terms;
  bool are_doubles;
  std::int64_t pitch;
  std::int64_t columns;
  /// As many bytes as the terms have are fetched from here meanwhile. It may point anywhere.
  const char* upcoming;
};

void add_up_rows(const RowSums& sums);

}  // namespace kindling::detail
