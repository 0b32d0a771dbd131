// The transforms for the Highway target being compiled. Included inside its namespace.

#define KINDLING_LANE_FUNCTION HWY_INLINE
// Without native FMA, Highway's MulAdd rounds twice and would give other bits.
#if HWY_NATIVE_FMA
#include "random/vector_lanes.inc"
#else
#include <kindling/random/detail/scalar_lanes.inc>
#endif
// In the operations of those lanes:
#include <kindling/random/detail/transforms.inc>
// And in terms of those:
#include "random/distributions.inc"
#undef KINDLING_LANE_FUNCTION
