// The transforms for the Highway target being compiled. Included inside its namespace.

#define KINDLING_LANE_FUNCTION HWY_INLINE
// Without native FMA, Highway's MulAdd rounds twice and would give other bits.
#if HWY_NATIVE_FMA
#include "random/transforms/vector_lanes.inc"
#else
#include "random/transforms/scalar_lanes.inc"
#endif
// In the operations of those lanes:
#include "random/transforms/feistel.inc"
#include "random/transforms/transforms.inc"
#undef KINDLING_LANE_FUNCTION
