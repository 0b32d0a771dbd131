// From words to values: the one definition, for scalar, device and vector code alike.
// docs/stream.md specifies it, and a released stream never changes.
//
// Included inside a namespace after scalar_lanes.inc or vector_lanes.inc. Every operation is one
// that IEEE 754 rounds exactly, and no sum has a product for a term, so contraction changes
// nothing.

inline constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;

/// The bijective finaliser of SplitMix64.
KINDLING_LANE_FUNCTION U64 mix(U64 x) {
  x = times_less(x ^ (x >> 30), 0xbf58476d1ce4e5b9, 0);
  x = times_less(x ^ (x >> 27), 0x94d049bb133111eb, 0);
  return x ^ (x >> 31);
}

KINDLING_LANE_FUNCTION U64 begin_state(Key key, U64 index) { return mix(index + key.first); }
KINDLING_LANE_FUNCTION U64 finish_state(Key key, U64 begun) { return mix(begun ^ key.second); }

/// The state of generator number `index` in the pool of this key.
KINDLING_LANE_FUNCTION U64 lane_state(Key key, U64 index) {
  return finish_state(key, begin_state(key, index));
}

// Kokkos::Random_XorShift64: what it takes for a state of 0, its step, and its urand64.

inline constexpr std::uint64_t instead_of_zero = 1318319;

KINDLING_LANE_FUNCTION U64 xorshift(U64 state) {
  state = state ^ (state >> 12);
  state = state ^ (state << 25);
  return state ^ (state >> 27);
}

KINDLING_LANE_FUNCTION U64 word_of(U64 state) { return times_less(state, 2685821657736338717, 1); }

/// Horner's rule, highest power first.
template <class Real, class Coefficient, class... Lower>
KINDLING_LANE_FUNCTION Real polynomial(Real x, Coefficient highest, Lower... lower) {
  Real sum = highest;
  ((sum = fused(sum, x, Real(lower))), ...);
  return sum;
}

// The coefficients come from scripts/dev/fit_polynomials.py.

/// -2 ln u for u in (0, 1], from u = 2^e (1 + f) with 1 + f in [sqrt(1/2), sqrt 2).
KINDLING_LANE_FUNCTION F32 minus_two_log(F32 u) {
  constexpr std::uint32_t root_half = 0x3f3504f3;
  const U32 e_field = (bits_of(u) - root_half) & 0xff800000;  // 2^23 e
  const F32 f = real_from(bits_of(u) - e_field) - 1.0F;
  const F32 ratio =
      polynomial(f, -0x1.5d8646p-3F, 0x1.243c02p-2F, -0x1.32bcb8p-2F, 0x1.53846ep-2F,
                 -0x1.98b290p-2F, 0x1.00038cp-1F, -0x1.555796p-1F, 0x1.fffffep-1F, -0x1.000000p+1F);
  return fused(exactly(e_field), F32(-0x1.62e430p-23F), f * ratio);
}

KINDLING_LANE_FUNCTION F64 minus_two_log(F64 u) {
  constexpr std::uint64_t root_half = 0x3fe6a09e667f3bcd;
  const U64 shifted = bits_of(u) + (0x3ff0000000000000 - root_half);
  const F64 e = real_from((shifted >> 52) | 0x4330000000000000) - (0x1p52 + 1023);
  const F64 f = real_from((shifted & 0x000fffffffffffff) + root_half) - 1.0;
  const F64 ratio = polynomial(
      f, -0x1.a1a07063e1f57p-5, 0x1.e54e6e031fa28p-4, -0x1.0b4d03bd1f9f7p-3, 0x1.d3914dbd3ebe5p-4,
      -0x1.d0371db232745p-4, 0x1.fb16f6a9a7b44p-4, -0x1.11c9ecec742c1p-3, 0x1.24dfeebfc6a64p-3,
      -0x1.3b0c419f8a2f5p-3, 0x1.555045ff6ea70p-3, -0x1.745d2f1d9ad65p-3, 0x1.9999ca853bcdcp-3,
      -0x1.c71c729aa05edp-3, 0x1.fffffeee219efp-3, -0x1.2492492056ea3p-2, 0x1.55555556f451cp-2,
      -0x1.99999999a6b5ap-2, 0x1.fffffffffdbffp-2, -0x1.55555555554ebp-1, 0x1.0000000000004p+0,
      -0x1.0000000000000p+1);
  return fused(e, F64(-0x1.62e42fefa39efp+0), f * ratio);
}

// Lanes that have a shorter way can overload these two, and unit_from_forty_bits.

template <class Bits>
KINDLING_LANE_FUNCTION F32 reduced_angle(Bits angle) {
  return exactly(angle << 9) * 0x1p-32F;
}

template <class Bits>
KINDLING_LANE_FUNCTION U32 sign_of_cosine(Bits angle) {
  return ((angle << 8) + 0x40000000) & 0x80000000;
}

/// radius * (cos, sin) of 2 pi t / 2^24, t being the low 24 bits of `angle`, as a factor that is
/// returned and a point. The angle is reduced to pi x with x in [-1/2, 1/2); the other half of the
/// circle only changes the radius' sign.
KINDLING_LANE_FUNCTION F32 on_circle(F32 radius, U32 angle, F32* point) {
  const F32 x = reduced_angle(angle);
  const F32 reach = real_from(bits_of(radius) ^ sign_of_cosine(angle));
  const F32 square = x * x;
  point[0] = polynomial(square, 0x1.c1e8dcp-3F, -0x1.54f5a0p+0F, 0x1.03bd00p+2F, -0x1.3bd3a6p+2F,
                        0x1.fffffep-1F);
  point[1] = x * polynomial(square, 0x1.3e1420p-4F, -0x1.32531ep-1F, 0x1.4668f0p+1F,
                            -0x1.4abbc4p+2F, 0x1.921fb6p+1F);
  return reach;
}

/// cos and sin of pi x, for x in [-1/2, 1/2].
KINDLING_LANE_FUNCTION void on_half_circle(F64 x, F64* point) {
  const F64 square = x * x;
  point[0] =
      polynomial(square, 0x1.1678f9078a9b3p-18, -0x1.b6957b54dd389p-14, 0x1.f9d254582ac30p-10,
                 -0x1.a6d1efc8c38bep-6, 0x1.e1f506813a321p-3, -0x1.55d3c7e3bfbf5p+0,
                 0x1.03c1f081b5992p+2, -0x1.3bd3cc9be45dbp+2, 0x1.0000000000000p+0);
  point[1] =
      x * polynomial(square, 0x1.9d462020fcc78p-21, -0x1.6f7acdb8f6580p-16, 0x1.e8f3675ee37ddp-12,
                     -0x1.e3074dfaf87afp-8, 0x1.5078348551854p-4, -0x1.32d2cce627c86p-1,
                     0x1.466bc6775aa7dp+1, -0x1.4abbce625be52p+2, 0x1.921fb54442d18p+1);
}

/// on_circle for 2 pi t / 2^53, t being the low 53 bits.
KINDLING_LANE_FUNCTION F64 on_circle(F64 radius, U64 angle, F64* point) {
  const U64 advanced = angle + 0x0008000000000000;
  on_half_circle(real_from((advanced & 0x000fffffffffffff) | 0x3ff0000000000000) - 1.5, point);
  return real_from(bits_of(radius) ^ ((advanced << 11) & 0x8000000000000000));
}

/// The top 53 bits as a number in [0, 1), and in (0, 1].
KINDLING_LANE_FUNCTION F64 unit_from_zero(U64 word) { return exactly(word >> 11) * 0x1p-53; }
KINDLING_LANE_FUNCTION F64 unit_to_one(U64 word) { return exactly((word >> 11) + 1) * 0x1p-53; }

/// (The top 40 bits + 1) / 2^40, rounded once.
template <class Bits>
KINDLING_LANE_FUNCTION F32 unit_from_forty_bits(Bits high, Bits low) {
  // From two exact parts, since neither AVX2 nor AMD's GPUs can convert a 64-bit integer.
  const F32 finer = exactly(((high << 8) | (low >> 24)) & 0xffff);
  return fused(exactly(high >> 8), F32(0x1p-24F), fused(finer, F32(0x1p-40F), F32(0x1p-40F)));
}

/// floor(word * (greatest + 1) / 2^64), for greatest < 2^32.
KINDLING_LANE_FUNCTION U64 scaled_word(U64 word, U64 greatest) {
  const U64 high = word >> 32;
  const U64 carry = (low_product(word, greatest) + (word & 0xffffffff)) >> 32;
  return (low_product(high, greatest) + high + carry) >> 32;
}

/// The upper half of a 128-bit product.
KINDLING_LANE_FUNCTION U64 high_product(U64 a, U64 b) {
  const U64 middle = low_product(a >> 32, b) + (low_product(a, b) >> 32);
  const U64 other = low_product(a, b >> 32) + (middle & 0xffffffff);
  return low_product(a >> 32, b >> 32) + (middle >> 32) + (other >> 32);
}

// A transform takes `words` words from a lane and gives `values` values. Its input is those words
// or, if Input is U32, the high and low half of one.

template <class Real>
struct Scaling {
  Real scale;
  Real shift;
  Real lowest;
  Real highest;
};

/// A point on a circle, then the mean and deviation.
template <class Lanes, class Bits, class Real>
KINDLING_LANE_FUNCTION void scaled_pair(Lanes radius, Bits angle, Scaling<Real> scaling,
                                        Lanes* values) {
#ifdef __HIP_DEVICE_COMPILE__
  // This is the one product of products, which an application's flags could regroup.
#pragma clang fp reassociate(off)
#endif
  const Lanes reach = on_circle(radius, angle, values);
  values[0] = fused(reach * values[0], Lanes(scaling.scale), Lanes(scaling.shift));
  values[1] = fused(reach * values[1], Lanes(scaling.scale), Lanes(scaling.shift));
}

/// What that gives for a scale of 1 and a shift of +0, in fewer operations.
template <class Lanes, class Bits>
KINDLING_LANE_FUNCTION void standard_pair(Lanes radius, Bits angle, Lanes* values) {
  const Lanes reach = on_circle(radius, angle, values);
  values[0] = fused(reach, values[0], Lanes(0));
  values[1] = fused(reach, values[1], Lanes(0));
}

/// Box-Muller from -2 ln u and an angle.
template <class Lanes, class Bits, class Real>
KINDLING_LANE_FUNCTION void normal_pair(Lanes square, Bits angle, Scaling<Real> scaling,
                                        Lanes* values) {
  scaled_pair(root(square), angle, scaling, values);
}

template <class Lanes, class Real>
KINDLING_LANE_FUNCTION Lanes spread_unit(Lanes unit, Scaling<Real> scaling) {
  return clamp(fused(unit, Lanes(scaling.scale), Lanes(scaling.shift)), Lanes(scaling.lowest),
               Lanes(scaling.highest));
}

template <class InputLanes, class ValueLanes, class OneValue, int Words, int Values>
struct TransformShape {
  using Input = InputLanes;
  using Value = ValueLanes;
  using Plain = OneValue;
  static constexpr int words = Words;
  static constexpr int values = Values;
  static constexpr int turn_size = tile_lanes * Values;
  static constexpr int tile_size = turn_size * tile_steps / Words;
};

// The normals come in stages, which the vector kernels run apart: in one
// piece, the chain of dependent operations is too long for a processor to overlap.

struct Normal32 : TransformShape<U32, F32, float, 1, 2> {
  Scaling<float> scaling;

  KINDLING_LANE_FUNCTION static F32 uniform(const U32* half) {
    return unit_from_forty_bits(half[0], half[1]);
  }
  KINDLING_LANE_FUNCTION static U32 angle(const U32* half) { return half[1]; }
  KINDLING_LANE_FUNCTION void operator()(const U32* half, F32* out) const {
    normal_pair(minus_two_log(uniform(half)), angle(half), scaling, out);
  }
};

struct Normal64 : TransformShape<U64, F64, double, 2, 2> {
  Scaling<double> scaling;

  KINDLING_LANE_FUNCTION static F64 uniform(const U64* word) { return unit_to_one(word[0]); }
  KINDLING_LANE_FUNCTION static U64 angle(const U64* word) { return word[1] >> 11; }
  KINDLING_LANE_FUNCTION void operator()(const U64* word, F64* out) const {
    normal_pair(minus_two_log(uniform(word)), angle(word), scaling, out);
  }
};

struct Uniform32 : TransformShape<U32, F32, float, 1, 2> {
  Scaling<float> scaling;

  KINDLING_LANE_FUNCTION void operator()(const U32* half, F32* out) const {
    out[0] = spread_unit(exactly(half[0] >> 8) * 0x1p-24F, scaling);
    out[1] = spread_unit(exactly(half[1] >> 8) * 0x1p-24F, scaling);
  }
};

struct Uniform64 : TransformShape<U64, F64, double, 1, 1> {
  Scaling<double> scaling;

  KINDLING_LANE_FUNCTION void operator()(const U64* word, F64* out) const {
    out[0] = spread_unit(unit_from_zero(word[0]), scaling);
  }
};

struct NarrowInteger : TransformShape<U64, U64, std::uint64_t, 1, 1> {
  std::uint64_t low;
  std::uint64_t range;

  KINDLING_LANE_FUNCTION void operator()(const U64* word, U64* out) const {
    out[0] = scaled_word(word[0], range - 1) + low;
  }
};

struct WideInteger : TransformShape<U64, U64, std::uint64_t, 2, 1> {
  std::uint64_t low;
  std::uint64_t range;

  /// floor((word[0] 2^64 + word[1]) range / 2^128) + low
  KINDLING_LANE_FUNCTION void operator()(const U64* word, U64* out) const {
    const U64 a = word[0] * range;
    const U64 b = high_product(word[1], range);
    const U64 carry = ((a >> 1) + (b >> 1) + (a & b & 1)) >> 63;
    out[0] = high_product(word[0], range) + carry + low;
  }
};

struct Bernoulli : TransformShape<U64, U64, std::uint64_t, 1, 1> {
  std::uint64_t threshold;

  KINDLING_LANE_FUNCTION void operator()(const U64* word, U64* out) const {
    out[0] = ((word[0] >> 11) - threshold) >> 63;
  }
};
