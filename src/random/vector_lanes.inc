// The operations that transforms.inc is written in, on Highway vectors.
// Included once a target, inside that target's namespace.

namespace hn = hwy::HWY_NAMESPACE;

/// The shape of several vectors that move in step, so that a long polynomial keeps every pipe busy.
template <class T>
struct Pack {
#ifdef KINDLING_ONE_SHORT_VECTOR
  using Tag = hn::CappedTag<T, 32 / sizeof(T)>;
  static constexpr int most_vectors = 1;
#else
  using Tag = hn::ScalableTag<T>;
  static constexpr int most_vectors = 4;
#endif
  static constexpr int vector_lanes = static_cast<int>(hn::MaxLanes(Tag()));
  static constexpr int vectors = std::min(most_vectors, tile_lanes / vector_lanes);
};

#define KINDLING_EACH_PART(Type) _Pragma("GCC unroll 4") for (int i = 0; i < Type::vectors; ++i)

// The vectors are members of these types, because GCC gives a template's members and implicit
// constructors no target attribute.
#define KINDLING_DEFINE_LANES(Name, T)                                                         \
  struct Name : Pack<T> {                                                                      \
    hn::Vec<Tag> part[vectors];                                                                \
    HWY_INLINE Name() {}                                                                       \
    HWY_INLINE Name(T value) {                                                                 \
      KINDLING_EACH_PART (Name) part[i] = hn::Set(Tag(), value);                               \
    }                                                                                          \
  };                                                                                           \
  HWY_INLINE Name load(const T* from) {                                                        \
    Name result;                                                                               \
    KINDLING_EACH_PART (Name)                                                                  \
      result.part[i] = hn::LoadU(Name::Tag(), from + i * Name::vector_lanes);                  \
    return result;                                                                             \
  }                                                                                            \
  HWY_INLINE void stream(T* to, const Name& x) {                                               \
    KINDLING_EACH_PART (Name) hn::Stream(x.part[i], Name::Tag(), to + i * Name::vector_lanes); \
  }                                                                                            \
  HWY_INLINE void store(T* to, const Name& x) {                                                \
    KINDLING_EACH_PART (Name) hn::StoreU(x.part[i], Name::Tag(), to + i * Name::vector_lanes); \
  }

// Defines `signature` by an expression for part i.
#define KINDLING_BY_PARTS(Result, signature, expression)     \
  HWY_INLINE Result signature {                              \
    Result result;                                           \
    KINDLING_EACH_PART (Result) result.part[i] = expression; \
    return result;                                           \
  }

#define KINDLING_OPERATOR(Lanes, symbol, function)                            \
  KINDLING_BY_PARTS(Lanes, operator symbol(const Lanes & a, const Lanes & b), \
                    hn::function(a.part[i], b.part[i]))

#define KINDLING_DEFINE_WIDTH(Real, Bits, Signed)                                              \
  KINDLING_OPERATOR(Real, +, Add)                                                              \
  KINDLING_OPERATOR(Real, -, Sub)                                                              \
  KINDLING_OPERATOR(Real, *, Mul)                                                              \
  KINDLING_OPERATOR(Bits, +, Add)                                                              \
  KINDLING_OPERATOR(Bits, -, Sub)                                                              \
  KINDLING_OPERATOR(Bits, &, And)                                                              \
  KINDLING_OPERATOR(Bits, |, Or)                                                               \
  KINDLING_OPERATOR(Bits, ^, Xor)                                                              \
  KINDLING_BY_PARTS(Bits, operator<<(const Bits & a, int n), hn::ShiftLeftSame(a.part[i], n))  \
  KINDLING_BY_PARTS(Bits, operator>>(const Bits & a, int n), hn::ShiftRightSame(a.part[i], n)) \
  KINDLING_BY_PARTS(Real, fused(const Real& a, const Real& b, const Real& c),                  \
                    hn::MulAdd(a.part[i], b.part[i], c.part[i]))                               \
  KINDLING_BY_PARTS(Real, root(const Real& x), hn::Sqrt(x.part[i]))                            \
  KINDLING_BY_PARTS(Bits, bits_of(const Real& x), hn::BitCast(Bits::Tag(), x.part[i]))         \
  KINDLING_BY_PARTS(Real, real_from(const Bits& x), hn::BitCast(Real::Tag(), x.part[i]))       \
  KINDLING_BY_PARTS(                                                                           \
      Real, exactly(const Bits& x),                                                            \
      hn::ConvertTo(Real::Tag(), hn::BitCast(hn::Rebind<Signed, Bits::Tag>(), x.part[i])))     \
  KINDLING_BY_PARTS(Real, clamp(const Real& x, const Real& lowest, const Real& highest),       \
                    clamp_vector(x.part[i], lowest.part[i], highest.part[i]))

/// x86's Min and Max give their second operand for two zeros, as is wanted. Arm's order them.
template <class Vector>
HWY_INLINE Vector clamp_vector(Vector x, Vector lowest, Vector highest) {
#if HWY_ARCH_X86
  return hn::Min(highest, hn::Max(lowest, x));
#else
  const Vector raised = hn::IfThenElse(hn::Lt(x, lowest), lowest, x);
  return hn::IfThenElse(hn::Lt(highest, raised), highest, raised);
#endif
}

KINDLING_DEFINE_LANES(U32, std::uint32_t)
KINDLING_DEFINE_LANES(U64, std::uint64_t)
KINDLING_DEFINE_LANES(F32, float)
KINDLING_DEFINE_LANES(F64, double)
KINDLING_DEFINE_WIDTH(F32, U32, std::int32_t)
KINDLING_DEFINE_WIDTH(F64, U64, std::int64_t)
KINDLING_OPERATOR(U64, *, Mul)
KINDLING_BY_PARTS(U64, low_product(const U64& a, const U64& b),
                  hn::MulEven(hn::BitCast(U32::Tag(), a.part[i]),
                              hn::BitCast(U32::Tag(), b.part[i])))

#if HWY_TARGET == HWY_AVX2
/// AVX2 has no 64-bit product. One 32-bit multiply gives both cross terms, negated, and `less`
/// takes the place of the half that their sum leaves unused.
HWY_INLINE U64 times_less(const U64& x, std::uint64_t factor, std::uint32_t less) {
  const U32::Tag halves;
  const std::uint64_t crossed = (0 - factor) << 32 | ((0 - (factor >> 32)) & 0xffffffff);
  U64 subtrahend;
  KINDLING_EACH_PART (U64) {
    const auto terms =
        hn::Mul(hn::BitCast(halves, x.part[i]), hn::BitCast(halves, hn::Set(U64::Tag(), crossed)));
    const auto sum = hn::Add(terms, hn::Shuffle2301(terms));
    subtrahend.part[i] = hn::BitCast(U64::Tag(), hn::OddEven(sum, hn::Set(halves, less)));
  }
  return low_product(x, factor) - subtrahend;
}
#else
HWY_INLINE U64 times_less(const U64& x, std::uint64_t factor, std::uint32_t less) {
  return x * factor - less;
}
#endif

KINDLING_BY_PARTS(U64, unless_zero(const U64& x, const U64& otherwise),
                  hn::IfThenElse(hn::Eq(x.part[i], hn::Zero(U64::Tag())), otherwise.part[i],
                                 x.part[i]))

template <class Lanes>
inline constexpr int lanes_in = Lanes::vectors * Lanes::vector_lanes;

HWY_INLINE U64 counting_from(std::uint64_t first) {
  static constexpr auto lane_numbers = [] {
    std::array<std::uint64_t, tile_lanes> numbers{};
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }();
  return load(lane_numbers.data()) + first;
}

HWY_INLINE void load_halves(const std::uint64_t* words, U32& high, U32& low) {
  KINDLING_EACH_PART (U32) {
    const U32::Tag tag;
    const std::uint64_t* pair = words + i * U32::vector_lanes;
    const auto first = hn::BitCast(tag, hn::LoadU(U64::Tag(), pair));
    const auto second = hn::BitCast(tag, hn::LoadU(U64::Tag(), pair + U64::vector_lanes));
    high.part[i] = hn::ConcatOdd(tag, second, first);
    low.part[i] = hn::ConcatEven(tag, second, first);
  }
}

#if HWY_TARGET == HWY_AVX3 && !defined(KINDLING_ONE_SHORT_VECTOR)
/// Only with AVX-512 does a U64 have as many lanes as a U32.
HWY_INLINE void split_halves(const U64& words, U32& high, U32& low) {
  KINDLING_EACH_PART (U32) {
    const auto first = hn::BitCast(U32::Tag(), words.part[2 * i]);
    const auto second = hn::BitCast(U32::Tag(), words.part[2 * i + 1]);
    high.part[i] = hn::ConcatOdd(U32::Tag(), second, first);
    low.part[i] = hn::ConcatEven(U32::Tag(), second, first);
  }
}
#endif

template <class Narrow, class Bits>
HWY_INLINE void store_low_bits(Narrow* to, const Bits& x) {
  const hn::Rebind<Narrow, typename Bits::Tag> tag;
  KINDLING_EACH_PART (Bits)
    hn::StoreU(hn::TruncateTo(tag, x.part[i]), tag, to + i * Bits::vector_lanes);
}

HWY_INLINE void store(std::uint32_t* to, const U64& x) { store_low_bits(to, x); }
HWY_INLINE void store(std::uint16_t* to, const U64& x) { store_low_bits(to, x); }
HWY_INLINE void store(std::uint8_t* to, const U64& x) { store_low_bits(to, x); }

/// Highway's conversion to bfloat16 truncates. No transform yields a NaN.
HWY_INLINE void store(BFloat16* to, const F32& x) {
  const U32 bits = bits_of(x);
  store_low_bits(reinterpret_cast<std::uint16_t*>(to), (bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
}

/// Every target with a fused multiply-add also has an instruction that rounds this to nearest even.
HWY_INLINE void store(Float16* to, const F32& x) {
  const hn::Rebind<hwy::float16_t, F32::Tag> half;
  const hn::Rebind<std::uint16_t, F32::Tag> bits;
  KINDLING_EACH_PART (F32) {
    hn::StoreU(hn::BitCast(bits, hn::DemoteTo(half, x.part[i])), bits,
               reinterpret_cast<std::uint16_t*>(to) + i * F32::vector_lanes);
  }
}

#undef KINDLING_DEFINE_WIDTH
#undef KINDLING_OPERATOR
#undef KINDLING_BY_PARTS
#undef KINDLING_DEFINE_LANES
#undef KINDLING_EACH_PART
