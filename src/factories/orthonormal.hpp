// Making vectors orthonormal, with the same bits on any machine and any number of threads.

#pragma once

#include <cstdint>

namespace kindling::detail {

/// Replaces `count` consecutive vectors of `length` by the Q of their QR factorisation in which R
/// has a positive diagonal. `count` is at most `length`.
void orthonormalise(double* vectors, std::int64_t count, std::int64_t length);

}  // namespace kindling::detail
