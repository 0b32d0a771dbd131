// Philox4x32-10, and what cuRAND and PyTorch make of its words. docs/pytorch.md specifies it.
// Included after transforms.inc, for scalar, device and vector code alike.

/// A block as two words, with w0 and w2 in their upper halves. Until the end, what lies above the
/// low 32 bits of a lane is ignored.
KINDLING_LANE_FUNCTION void philox_block(std::uint64_t seed, U64 block, U64 thread, U64* words) {
  U64 c[] = {block, block >> 32, thread, thread >> 32};
  std::uint64_t key[] = {seed, seed >> 32};
  KINDLING_UNROLLED
  for (int round = 0; round < 10; ++round, key[0] += 0x9e3779b9, key[1] += 0xbb67ae85) {
    const U64 first = low_product(c[0], 0xd2511f53);
    const U64 second = low_product(c[2], 0xcd9e8d57);
    c[0] = (second >> 32) ^ c[1] ^ key[0];
    c[1] = second;
    c[2] = (first >> 32) ^ c[3] ^ key[1];
    c[3] = first;
  }
  words[0] = (c[0] << 32) | (c[1] & 0xffffffff);
  words[1] = (c[2] << 32) | (c[3] & 0xffffffff);
}

// cuRAND's uniforms, in (0, 1].

KINDLING_LANE_FUNCTION F32 card_unit(U32 half) {
  const F32 rounded = fused(exactly(half >> 8), F32(256), exactly(half & 0xff));
  return fused(rounded, F32(0x1p-32F), F32(0x1p-33F));
}

KINDLING_LANE_FUNCTION F64 card_unit(U64 word) {
  return fused(exactly((word >> 32) ^ ((word & 0xffffffff) << 21)), F64(0x1p-53), F64(0x1p-54));
}

// A method is a transform, and `finish`, which takes its values one at a time to a Result that
// needs only converting to the dtype.

struct CardNormal32 : TransformShape<U32, F32, float, 1, 2> {
  using Result = float;
  Scaling<float> scaling;

  KINDLING_LANE_FUNCTION void operator()(const U32* half, F32* out) const {
    F32 pair[2];
    normal_pair(minus_two_log(card_unit(half[0])), (half[1] + 128) >> 8, scaling, pair);
    out[0] = pair[1];
    out[1] = pair[0];
  }
  KINDLING_LANE_FUNCTION Result finish(float value) const { return value; }
};

struct CardNormal64 : TransformShape<U64, F64, double, 2, 2> {
  using Result = double;
  Scaling<double> scaling;

  /// The angle is reduced to an eighth of the circle, so that values near zero keep their
  /// precision, as they do on a card.
  KINDLING_LANE_FUNCTION void operator()(const U64* word, F64* out) const {
    const F64 angle = card_unit(word[1]);
    const F64 marked = fused(angle, F64(4), F64(0x1p52));
    const U64 quarters = bits_of(marked);
    F64 point[2];
    on_half_circle(fused(marked - 0x1p52, F64(-0.5), angle + angle), point);
    const U64 swap = (bits_of(point[0]) ^ bits_of(point[1])) & (U64(0) - (quarters & 1));
    const F64 sine = real_from(bits_of(point[1]) ^ swap ^ (quarters >> 1 << 63));
    const F64 cosine = real_from(bits_of(point[0]) ^ swap ^ ((quarters + 1) >> 1 << 63));
    const F64 radius = root(minus_two_log(card_unit(word[0])));
    out[0] = fused(radius * sine, F64(scaling.scale), F64(scaling.shift));
    out[1] = fused(radius * cosine, F64(scaling.scale), F64(scaling.shift));
  }
  KINDLING_LANE_FUNCTION Result finish(double value) const { return value; }
};

template <class Input, class Value, class Real>
struct CardUnits : TransformShape<Input, Value, Real, 1, 8 / sizeof(Real)> {
  using Result = Real;

  KINDLING_LANE_FUNCTION void operator()(const Input* input, Value* out) const {
    for (int v = 0; v < CardUnits::values; ++v) out[v] = card_unit(input[v]);
  }
};

template <class Units, class Real = typename Units::Plain>
struct CardUniform : Units {
  CardBounds bounds;

  KINDLING_LANE_FUNCTION Real finish(Real unit) const {
    const auto low = static_cast<Real>(bounds.low);
    const Real value = scalar::fused(unit, static_cast<Real>(bounds.range), low);
    const bool is_high = static_cast<int>(value >= static_cast<Real>(bounds.least_high)) &
                         static_cast<int>(value <= static_cast<Real>(bounds.greatest_high));
    return is_high ? low : value;
  }
};

template <class Units, class Real = typename Units::Plain>
struct CardBernoulli : Units {
  Real chance;

  KINDLING_LANE_FUNCTION Real finish(Real unit) const { return unit < chance ? 1 : 0; }
};

/// PyTorch asks whether a unit is at most a chance, which is whether this value is below it.
template <class Real>
struct CardBelowUnit : CardUnits<U32, F32, float> {
  using Result = Real;

  KINDLING_LANE_FUNCTION Real finish(float unit) const {
    return scalar::real_from(scalar::bits_of(static_cast<Real>(unit)) - 1);
  }
};

template <class Lanes, class Word>
struct CardInteger : TransformShape<Lanes, Lanes, Word, 1, 8 / sizeof(Word)> {
  using Result = std::int64_t;
  std::uint64_t low;
  Word range;

  KINDLING_LANE_FUNCTION void operator()(const Lanes* input, Lanes* out) const {
    for (int v = 0; v < CardInteger::values; ++v) out[v] = input[v];
  }
  KINDLING_LANE_FUNCTION Result finish(Word word) const {
    return static_cast<Result>(low + word % range);
  }
};

template <class Visitor>
void visit_method(const PhiloxCall& call, const CardBounds& bounds, const Visitor& visitor) {
  using Singles = CardUnits<U32, F32, float>;
  using Doubles = CardUnits<U64, F64, double>;
  const Distribution& of = call.distribution;
  const bool is_wide = call.takes_two_words();
  if (of.against_chances)
    return of.dtype == float64 ? visitor(CardBelowUnit<double>{}) : visitor(CardBelowUnit<float>{});
  switch (of.kind) {
    case Distribution::Kind::normal:
      return is_wide ? visitor(CardNormal64{{}, scaling_of<double>(of)})
                     : visitor(CardNormal32{{}, scaling_of<float>(of)});
    case Distribution::Kind::uniform:
      return is_wide ? visitor(CardUniform<Doubles>{{}, bounds})
                     : visitor(CardUniform<Singles>{{}, bounds});
    case Distribution::Kind::integer:
      return is_wide ? visitor(CardInteger<U64, std::uint64_t>{{}, of.low, of.range})
                     : visitor(CardInteger<U32, std::uint32_t>{
                           {}, of.low, static_cast<std::uint32_t>(of.range)});
    case Distribution::Kind::bernoulli:
      return is_wide ? visitor(CardBernoulli<Doubles>{{}, of.chance})
                     : visitor(CardBernoulli<Singles>{{}, static_cast<float>(of.chance)});
  }
}
