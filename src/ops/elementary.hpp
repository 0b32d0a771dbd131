// The C library's float32 functions on runs of host memory, at the speed of vectors.

#pragma once

#include <cstdint>

namespace kindling::detail {

// Each works in double, and leaves to the C library the few values that lie so near to halfway
// between two floats that its own error would decide them. `out` overlaps no input.

void exp_run(float* out, const float* x, std::int64_t count);
void log_run(float* out, const float* x, std::int64_t count);
void tanh_run(float* out, const float* x, std::int64_t count);
void pow_run(float* out, const float* base, const float* exponent, std::int64_t count);

}  // namespace kindling::detail
