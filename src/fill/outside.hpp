// Finding the few values of a run that need more work.

#pragma once

#include <cstdint>

namespace kindling::detail {

/// What `places` must hold beyond `count`.
inline constexpr int spare_places = 6;

/// Lists the places of the values that are not in [lowest, highest], and says how many they are.
int find_outside(const float* values, int count, float lowest, float highest, std::int32_t* places);
int find_outside(const double* values, int count, double lowest, double highest,
                 std::int32_t* places);

}  // namespace kindling::detail
