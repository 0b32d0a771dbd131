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
KINDLING_LANE_FUNCTION F32 root(F32 x) {
  asm("sqrt.rn.f32 %0, %0;" : "+f"(x));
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
KINDLING_LANE_FUNCTION F32 root(F32 x) { return __builtin_sqrtf(x); }
#endif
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
