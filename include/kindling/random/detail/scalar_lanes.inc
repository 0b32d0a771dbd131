// The operations that transforms.inc is written in, on one value at a time.
// Included inside a namespace, with KINDLING_LANE_FUNCTION defined.

using U32 = std::uint32_t;
using U64 = std::uint64_t;
using F32 = float;
using F64 = double;

template <class Lanes>
inline constexpr int lanes_in = 1;

#ifdef __CUDA_ARCH__
// An application's --use_fast_math would make these approximate, or have them flush subnormals.
KINDLING_LANE_FUNCTION F32 fused(F32 a, F32 b, F32 c) {
  asm("fma.rn.f32 %0, %0, %1, %2;" : "+f"(a) : "f"(b), "f"(c));
  return a;
}
KINDLING_LANE_FUNCTION F32 unit_from_forty_bits(U32 high, U32 low) {
  const auto whole =
      static_cast<F32>(static_cast<std::int64_t>(((U64{high} << 32 | low) >> 24) + 1));
  // Unlike a product, this merges with the logarithm's first step.
  return same_bits<F32>(same_bits<U32>(whole) - (40 << 23));
}
KINDLING_LANE_FUNCTION F32 near_reciprocal_root(F32 x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
KINDLING_LANE_FUNCTION F32 clamp(F32 x, F32 lowest, F32 highest) {
  asm("{ .reg .pred outside;\n"
      "setp.lt.f32 outside, %0, %1;\n selp.f32 %0, %1, %0, outside;\n"
      "setp.lt.f32 outside, %2, %0;\n selp.f32 %0, %2, %0, outside;\n }"
      : "+f"(x)
      : "f"(lowest), "f"(highest));
  return x;
}
#else
KINDLING_LANE_FUNCTION F32 fused(F32 a, F32 b, F32 c) { return __builtin_fmaf(a, b, c); }
#endif
#if defined(__HIP_DEVICE_COMPILE__)
KINDLING_LANE_FUNCTION F32 near_reciprocal_root(F32 x) { return __builtin_amdgcn_rsqf(x); }
#endif

/// The correctly rounded root of x, from any estimate of its reciprocal that is within 2^-22 of
/// itself. NVIDIA promises 2^-22.9 and AMD 2^-23, and a test tries every such estimate.
template <class Lanes>
KINDLING_LANE_FUNCTION Lanes root_from_estimate(Lanes x, Lanes reciprocal) {
  const Lanes rough = x * reciprocal;
  const Lanes half = reciprocal * 0.5F;
  const Lanes error = fused(-rough, half, Lanes(0.5F));
  const Lanes close = fused(rough, error, rough);
  return fused(fused(-close, close, x), fused(half, error, half), close);
}

/// Keeps the estimate for a zero finite, and is too small to change any other square of a radius.
inline constexpr float above_zero = 0x1p-100F;

/// For the square of a radius, which is a zero or lies in [2^-24, 64].
KINDLING_LANE_FUNCTION F32 root(F32 x) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  // The compilers' own roots are longer, and an application's flags can make them approximate.
  return root_from_estimate(x, near_reciprocal_root(x + above_zero));
#else
  return __builtin_sqrtf(x);
#endif
}
KINDLING_LANE_FUNCTION F64 fused(F64 a, F64 b, F64 c) { return __builtin_fma(a, b, c); }
KINDLING_LANE_FUNCTION F64 root(F64 x) { return __builtin_sqrt(x); }
KINDLING_LANE_FUNCTION U32 bits_of(F32 x) { return same_bits<U32>(x); }
KINDLING_LANE_FUNCTION U64 bits_of(F64 x) { return same_bits<U64>(x); }
KINDLING_LANE_FUNCTION F32 real_from(U32 bits) { return same_bits<F32>(bits); }
KINDLING_LANE_FUNCTION F64 real_from(U64 bits) { return same_bits<F64>(bits); }

/// For signed integers that the floating-point type holds exactly.
KINDLING_LANE_FUNCTION F32 exactly(U32 x) { return static_cast<F32>(static_cast<std::int32_t>(x)); }
KINDLING_LANE_FUNCTION F64 exactly(U64 x) { return static_cast<F64>(static_cast<std::int64_t>(x)); }

template <class Real>
KINDLING_LANE_FUNCTION Real clamp(Real x, Real lowest, Real highest) {
  const Real raised = x < lowest ? lowest : x;
  return highest < raised ? highest : raised;
}

/// The 64-bit product of the low 32 bits of each.
KINDLING_LANE_FUNCTION U64 low_product(U64 a, U64 b) {
  return U64{static_cast<U32>(a)} * static_cast<U32>(b);
}

KINDLING_LANE_FUNCTION U64 times_less(U64 x, U64 factor, U32 less) { return x * factor - less; }
KINDLING_LANE_FUNCTION U64 unless_zero(U64 x, U64 otherwise) { return x == 0 ? otherwise : x; }
KINDLING_LANE_FUNCTION U64 counting_from(std::uint64_t first) { return first; }

template <class T>
KINDLING_LANE_FUNCTION T load(const T* from) {
  return *from;
}

KINDLING_LANE_FUNCTION void load_halves(const std::uint64_t* words, U32& high, U32& low) {
  high = static_cast<U32>(*words >> 32);
  low = static_cast<U32>(*words);
}

template <class To, class Lanes>
KINDLING_LANE_FUNCTION void store(To* to, Lanes value) {
  *to = static_cast<To>(value);
}
