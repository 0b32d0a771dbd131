// What the portable kernels of all engines share: drawing one turn of a lane, and storing values.

#pragma once

#include "backend/launch.hpp"
#include "core/dtype.hpp"
#include "loops/destination.hpp"
#include "random/transforms.hpp"

namespace kindling::detail {

template <class Transform>
inline constexpr bool is_normal =
    std::is_base_of_v<scalar::Normal32, Transform> || std::is_same_v<Transform, scalar::Normal64>;

template <class Transform>
struct Turn {
  std::uint64_t words[Transform::words];
  typename Transform::Value values[Transform::values];

  template <class Lane>
  KOKKOS_FORCEINLINE_FUNCTION Turn(const Transform& transform, Lane& lane) {
    for (std::uint64_t& word : words) word = lane.urand64();
    scalar::take_turn(transform, words, values);
  }
};

/// Does what convert() does, in the fewest instructions that a GPU has. They differ only for NaN,
/// which no transform gives.
template <class To, class Value>
KOKKOS_FORCEINLINE_FUNCTION To rounded(Value value) {
#if defined(__HIP_DEVICE_COMPILE__) || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800)
  if constexpr (is_half<To>) {
    std::uint16_t bits = 0;
    if constexpr (std::is_same_v<To, Float16>) {
#ifdef __HIP_DEVICE_COMPILE__
      // A cast could be merged with the multiply-add before it, which would then round only once.
      std::uint32_t wide = 0;
      asm("v_cvt_f16_f32 %0, %1" : "=v"(wide) : "v"(value));
      bits = static_cast<std::uint16_t>(wide);
#else
      asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#endif
    } else {
#ifdef __HIP_DEVICE_COMPILE__
      const auto wide = same_bits<std::uint32_t>(value);
      bits = static_cast<std::uint16_t>((wide + 0x7fff + (wide >> 16 & 1)) >> 16);
#else
      asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#endif
    }
    To half;
    half.bits = bits;
    return half;
  } else
#endif
    return convert<To>(value);
}

/// Stores values in a View of the type that the kernel is compiled for.
template <class Real>
struct StoreAs {
  StorageView<Real> out;

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index, Value value) const {
    out(index) = rounded<Real>(value);
  }
};

/// Stores values in any dtype that their transform serves.
struct StoreInDType {
  DTypeView out;

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index, Value value) const {
    if constexpr (std::is_integral_v<Value>) {
      out.store(index, static_cast<std::int64_t>(value));
    } else if constexpr (std::is_same_v<Value, double>) {
      out.element<double>(index) = value;
    } else if (out.dtype() == DType::float32) {
      out.element<float>(index) = value;
    } else {
      out.element<std::uint16_t>(index) = out.dtype() == DType::bfloat16
                                              ? rounded<BFloat16>(value).bits
                                              : rounded<Float16>(value).bits;
    }
  }
};

/// Gives the box's memory as real values, of which a complex element has two.
inline DTypeView reals_of(const BoxLoops& to, std::int64_t first = 0) {
  const DType dtype = real_dtype(to.dtype);
  const std::int64_t reals = to.nest.span(BoxLoops::in_memory) * (is_complex(to.dtype) ? 2 : 1);
  return {to.data + first * element_size(dtype), dtype, reals - first};
}

}  // namespace kindling::detail
