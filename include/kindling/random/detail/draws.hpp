// For the library's own use: the arithmetic that an application's kernel does on Kindling's behalf.
//
// On the host it stays in the library, where no flag of the application can reach it, and where a
// generic build still has the processor's fused multiply-add. A GPU's kernel must inline it.

#pragma once

#include <kindling/random/detail/element.hpp>
#include <kindling/random/generator.hpp>

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define KINDLING_ON_DEVICE(on_device, on_host) on_device
#else
#define KINDLING_ON_DEVICE(on_device, on_host) on_host
#endif

// nvcc's fast mode leaves the transforms as they are. Clang's would reorder them.
#if defined(__FAST_MATH__) && !defined(__NVCC__) && KINDLING_ON_DEVICE(1, 0)
#error "kindling: -ffast-math in device code would change the values of Sampler and KeyedPool"
#endif

namespace kindling::detail {

/// All that decides the values of one random call.
struct Draws {
  enum class Kind : std::uint8_t { normal, uniform, narrow_integer, wide_integer, bernoulli };

  Key key;
  Kind kind;
  scalar::Scaling<float> single_scaling;
  scalar::Scaling<double> double_scaling;
  std::uint64_t low;
  std::uint64_t range;
  /// Whether a mode that flushes subnormals could change a value.
  bool is_tiny;
  /// Whether an element's neighbours are likely to be asked for next.
  bool has_rows = false;

  KINDLING_HOST_DEVICE bool is_real() const { return kind <= Kind::uniform; }
};

/// Takes one call from a generator of the default engine.
Key key_for_pool(const Generator& generator);

[[noreturn]] void throw_error(const char* message);

struct NormalPair {
  double first;
  double second;
};

#define KINDLING_INLINED KINDLING_HOST_DEVICE inline __attribute__((always_inline))

KINDLING_INLINED std::int64_t integer_at(const Draws& draws, std::uint64_t number) {
  using namespace scalar;
  return static_cast<std::int64_t>(
      draws.kind == Draws::Kind::narrow_integer
          ? element(NarrowInteger{{}, draws.low, draws.range}, draws.key, number)
      : draws.kind == Draws::Kind::wide_integer
          ? element(WideInteger{{}, draws.low, draws.range}, draws.key, number)
          : element(Bernoulli{{}, draws.range}, draws.key, number));
}

namespace inlined {

KINDLING_INLINED float float_at(const Draws& draws, std::uint64_t number) {
#ifdef __HIP_DEVICE_COMPILE__
  // -fgpu-flush-denormals-to-zero sets a mode for the whole kernel, which would change such values.
  if (draws.is_tiny && __builtin_canonicalizef(0x1p-140F) == 0) __builtin_trap();
#endif
  return draws.kind == Draws::Kind::normal
             ? scalar::element(scalar::Normal32{{}, draws.single_scaling}, draws.key, number)
             : scalar::element(scalar::Uniform32{{}, draws.single_scaling}, draws.key, number);
}

KINDLING_INLINED double double_at(const Draws& draws, std::uint64_t number) {
  return draws.kind == Draws::Kind::normal
             ? scalar::element(scalar::Normal64{{}, draws.double_scaling}, draws.key, number)
             : scalar::element(scalar::Uniform64{{}, draws.double_scaling}, draws.key, number);
}

KINDLING_INLINED NormalPair normal_pair(std::uint64_t first_word, std::uint64_t second_word) {
  double values[2];
  const double radius = scalar::root(scalar::minus_two_log(scalar::unit_to_one(first_word)));
#ifdef __HIP_DEVICE_COMPILE__
  // With -funsafe-math-optimizations, a zero that the compiler can see would not be added.
  scalar::Scaling<double> standard{1, 0, 0, 0};
  asm("" : "+v"(standard.scale), "+v"(standard.shift));
  scalar::scaled_pair(radius, second_word >> 11, standard, values);
#else
  scalar::standard_pair(radius, second_word >> 11, values);
#endif
  return {values[0], values[1]};
}

/// start + x * (end - start), with two roundings.
template <class Real>
KINDLING_INLINED Real between(Real x, Real start, Real end) {
  return scalar::fused(x, scalar::fused(start, Real{-1}, end), start);
}

KINDLING_INLINED double scaled(double x, double scale, double shift) {
  return scalar::fused(x, scale, shift);
}

}  // namespace inlined

#undef KINDLING_INLINED

/// The same functions, as the library compiled them.
namespace compiled {

float float_at(const Draws& draws, std::uint64_t number);
double double_at(const Draws& draws, std::uint64_t number);
NormalPair normal_pair(std::uint64_t first_word, std::uint64_t second_word);
float between(float x, float start, float end);
double between(double x, double start, double end);
double scaled(double x, double scale, double shift);

}  // namespace compiled

namespace exact = KINDLING_ON_DEVICE(inlined, compiled);

}  // namespace kindling::detail

#undef KINDLING_ON_DEVICE
