// Plain loops that the compiler vectorises, once for each width that a processor may have.

#pragma once

#include <cstdint>

#if defined(__clang__)
#define KINDLING_INDEPENDENT_TURNS _Pragma("clang loop vectorize(assume_safety)")
#elif defined(__CUDACC__)
#define KINDLING_INDEPENDENT_TURNS
#else
#define KINDLING_INDEPENDENT_TURNS _Pragma("GCC ivdep")
#endif

namespace kindling::detail {

/// Of the selected SIMD target.
enum class VectorUnit : std::uint8_t { baseline, avx2, avx512 };
VectorUnit vector_unit();

#if defined(__x86_64__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
template <class Loop>
__attribute__((target("avx2,fma"), flatten)) void with_avx2(const Loop loop) {
  loop();
}

template <class Loop>
__attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,fma"), flatten)) void with_avx512(
    const Loop loop) {
  loop();
}

/// Calls `loop`, which should capture by value, so that no store can change what it holds.
template <class Loop>
void vectorised(const Loop loop) {
  const VectorUnit unit = vector_unit();
  if (unit == VectorUnit::avx512) return with_avx512(loop);
  if (unit == VectorUnit::avx2) return with_avx2(loop);
  loop();
}
#else
template <class Loop>
void vectorised(const Loop loop) {
  loop();
}
#endif

/// Calls body(i) for each i below `count`. No call may read what another writes.
template <class Body>
void for_each_lane(std::int64_t count, const Body body) {
  vectorised([=] {
    KINDLING_INDEPENDENT_TURNS
    for (std::int64_t i = 0; i < count; ++i) body(i);
  });
}

}  // namespace kindling::detail
