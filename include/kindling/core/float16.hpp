// The two-byte floating-point types.

#pragma once

#include <cstdint>

#if defined(__CUDACC__) || defined(__HIP__)
#define KINDLING_HOST_DEVICE __attribute__((host)) __attribute__((device))
#else
#define KINDLING_HOST_DEVICE
#endif

namespace kindling {
namespace detail {

/// std::bit_cast, for device code too.
template <class To, class From>
KINDLING_HOST_DEVICE To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  return __builtin_bit_cast(To, from);
}

}  // namespace detail

// Kokkos' half_t and bhalf_t are four bytes wide on the host. These are two bytes everywhere, and
// round to nearest even whatever the floating-point mode.

/// An IEEE 754 binary16 value.
struct Float16 {
  std::uint16_t bits;

  Float16() = default;
  KINDLING_HOST_DEVICE Float16(float value) : bits(round(value)) {}

  KINDLING_HOST_DEVICE operator float() const {
    const std::uint32_t sign = (bits & 0x8000U) << 16;
    const std::uint32_t magnitude = bits & 0x7fffU;
    if (magnitude < 0x0400) {
      const float subnormal = static_cast<float>(magnitude) * 0x1p-24F;
      // Not a negation: GCC 12 crashes when it vectorises one here for SVE.
      return detail::same_bits<float>(sign | detail::same_bits<std::uint32_t>(subnormal));
    }
    const std::uint32_t rebias = magnitude >= 0x7c00 ? 224 : 112;
    return detail::same_bits<float>(sign | ((magnitude << 13) + (rebias << 23)));
  }

 private:
  KINDLING_HOST_DEVICE static std::uint16_t round(float value) {
    const auto wide = detail::same_bits<std::uint32_t>(value);
    const std::uint32_t sign = (wide >> 16) & 0x8000;
    const std::uint32_t exponent = (wide >> 23) & 0xff;
    if ((wide & 0x7fffffff) > 0x7f800000) return sign | 0x7e00;
    if (exponent > 142) return sign | 0x7c00;
    if (exponent < 102) return sign;
    const bool subnormal = exponent < 113;
    const std::uint32_t dropped = subnormal ? 126 - exponent : 13;
    const std::uint32_t exact = (wide & 0x7fffff) | ((subnormal ? 1 : exponent - 112) << 23);
    return sign | ((exact + (1U << (dropped - 1)) - 1 + ((exact >> dropped) & 1)) >> dropped);
  }
};

/// The upper half of a float.
struct BFloat16 {
  std::uint16_t bits;

  BFloat16() = default;
  KINDLING_HOST_DEVICE BFloat16(float value) : bits(round(value)) {}

  KINDLING_HOST_DEVICE operator float() const {
    return detail::same_bits<float>(std::uint32_t{bits} << 16);
  }

 private:
  KINDLING_HOST_DEVICE static std::uint16_t round(float value) {
    const auto wide = detail::same_bits<std::uint32_t>(value);
    if ((wide & 0x7fffffff) > 0x7f800000) return 0x7fc0;
    return (wide + 0x7fff + ((wide >> 16) & 1)) >> 16;
  }
};

}  // namespace kindling
