// The transforms on two values at a time, for a GPU's thread. AMD's CDNA 2 and NVIDIA's Blackwell
// and their successors do an operation on two floats in one instruction.

#pragma once

#include <cstdint>
#include <type_traits>

#include "random/transforms.hpp"

namespace kindling::detail::paired {

#define KINDLING_LANE_FUNCTION KINDLING_HOST_DEVICE inline __attribute__((always_inline))

template <class T>
struct Pair {
  T first;
  T second;

  Pair() = default;
  KINDLING_LANE_FUNCTION Pair(T both) : first(both), second(both) {}
  KINDLING_LANE_FUNCTION Pair(T one, T other) : first(one), second(other) {}
};

using U32 = Pair<std::uint32_t>;
using U64 = Pair<std::uint64_t>;
using F32 = Pair<float>;
using F64 = Pair<double>;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define KINDLING_ON_BOTH(op)                                                               \
  template <class T>                                                                       \
  KINDLING_LANE_FUNCTION Pair<T> operator op(Pair<T> a, std::type_identity_t<Pair<T>> b) { \
    return {a.first op b.first, a.second op b.second};                                     \
  }
KINDLING_ON_BOTH(+)
KINDLING_ON_BOTH(-)
KINDLING_ON_BOTH(*)
KINDLING_ON_BOTH(&)
KINDLING_ON_BOTH(|)
KINDLING_ON_BOTH(^)
KINDLING_ON_BOTH(<<)
KINDLING_ON_BOTH(>>)
#undef KINDLING_ON_BOTH
// NOLINTEND(bugprone-macro-parentheses)

KINDLING_LANE_FUNCTION F32 operator-(F32 x) { return {-x.first, -x.second}; }

#define KINDLING_ON_BOTH(name)                                                  \
  template <class... T>                                                         \
  KINDLING_LANE_FUNCTION auto name(Pair<T>... x) {                              \
    return Pair<decltype(scalar::name(x.first...))>(scalar::name(x.first...),   \
                                                    scalar::name(x.second...)); \
  }
KINDLING_ON_BOTH(fused)
KINDLING_ON_BOTH(root)
KINDLING_ON_BOTH(clamp)
KINDLING_ON_BOTH(bits_of)
KINDLING_ON_BOTH(real_from)
KINDLING_ON_BOTH(exactly)
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
KINDLING_ON_BOTH(near_reciprocal_root)
#endif
#undef KINDLING_ON_BOTH

KINDLING_LANE_FUNCTION U64 low_product(U64 a, U64 b) {
  return {scalar::low_product(a.first, b.first), scalar::low_product(a.second, b.second)};
}

KINDLING_LANE_FUNCTION U64 times_less(U64 x, std::uint64_t factor, std::uint32_t less) {
  return x * factor - less;
}

#if defined(__HIP_DEVICE_COMPILE__) || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 1000)
#ifdef __HIP_DEVICE_COMPILE__
using Packed = float __attribute__((ext_vector_type(2)));
KINDLING_LANE_FUNCTION Packed sum_of(Packed a, Packed b) { return a + b; }
KINDLING_LANE_FUNCTION Packed product_of(Packed a, Packed b) { return a * b; }
KINDLING_LANE_FUNCTION Packed fused_of(Packed a, Packed b, Packed c) {
  return __builtin_elementwise_fma(a, b, c);
}
#else
using Packed = float2;
KINDLING_LANE_FUNCTION Packed sum_of(Packed a, Packed b) { return __fadd2_rn(a, b); }
KINDLING_LANE_FUNCTION Packed product_of(Packed a, Packed b) { return __fmul2_rn(a, b); }
KINDLING_LANE_FUNCTION Packed fused_of(Packed a, Packed b, Packed c) { return __ffma2_rn(a, b, c); }
#endif
KINDLING_LANE_FUNCTION Packed packed(F32 x) { return Packed{x.first, x.second}; }
KINDLING_LANE_FUNCTION F32 unpacked(Packed x) { return {x.x, x.y}; }

KINDLING_LANE_FUNCTION F32 operator+(F32 a, F32 b) {
  return unpacked(sum_of(packed(a), packed(b)));
}
KINDLING_LANE_FUNCTION F32 operator-(F32 a, F32 b) { return a + -b; }
KINDLING_LANE_FUNCTION F32 operator*(F32 a, F32 b) {
  return unpacked(product_of(packed(a), packed(b)));
}
KINDLING_LANE_FUNCTION F32 fused(F32 a, F32 b, F32 c) {
  return unpacked(fused_of(packed(a), packed(b), packed(c)));
}
KINDLING_LANE_FUNCTION F32 root(F32 x) {
  return scalar::root_from_estimate(x, near_reciprocal_root(x + scalar::above_zero));
}
#endif

#ifdef __CUDA_ARCH__
// These start from the complements of a word's halves, which a tile's lane gets for less.

KINDLING_LANE_FUNCTION F32 unit_from_forty_bits(U32 high, U32 low) {
  // The complement of k is -(k + 1).
  const auto negated = [](std::uint32_t upper, std::uint32_t lower) {
    return static_cast<float>(static_cast<std::int64_t>(
        std::uint64_t{__funnelshift_r(upper, ~0U, 24)} << 32 | __funnelshift_r(lower, upper, 24)));
  };
  const F32 whole(negated(~high.first, ~low.first), negated(~high.second, ~low.second));
  return real_from(bits_of(whole) + (0x80000000 - (40 << 23)));
}

KINDLING_LANE_FUNCTION F32 reduced_angle(U32 angle) {
  U32 bits(~angle.first, ~angle.second);
  // (bits & 0x007fffff) ^ 0x3fbfffff, which ptxas would do in two instructions.
  asm("lop3.b32 %0, %0, 0x007fffff, %2, 0x6a;\n lop3.b32 %1, %1, 0x007fffff, %2, 0x6a;"
      : "+r"(bits.first), "+r"(bits.second)
      : "r"(0x3fbfffff));
  return real_from(bits) - 1.5F;
}

KINDLING_LANE_FUNCTION U32 sign_of_cosine(U32 angle) {
  return ((U32(~angle.first, ~angle.second) << 8) + 0x40000000) & 0x80000000;
}
#endif

#include <kindling/random/detail/transforms.inc>

#undef KINDLING_LANE_FUNCTION

}  // namespace kindling::detail::paired
