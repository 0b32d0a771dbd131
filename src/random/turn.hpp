// For kernel files: one turn of one lane, from its words to values in memory.

#pragma once

#include <Kokkos_Macros.hpp>

#include "random/transforms/scalar.hpp"
#include "tensor/element.hpp"

namespace kindling::detail {

template <class Transform>
inline constexpr bool is_normal =
    std::is_same_v<Transform, scalar::Normal32> || std::is_same_v<Transform, scalar::Normal64>;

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

/// convert(), in one instruction where a GPU has it. That one differs only for NaN, which no
/// transform gives.
template <class To, class Value>
KOKKOS_FORCEINLINE_FUNCTION To rounded(Value value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (is_half<To>) {
    std::uint16_t bits = 0;
    if constexpr (std::is_same_v<To, Float16>) {
      asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    } else {
      asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    }
    To half;
    half.bits = bits;
    return half;
  } else
#endif
    return convert<To>(value);
}

/// Stores values in a type that the kernel is compiled for.
template <class Real>
struct StoreAs {
  Real* data;

  KOKKOS_FUNCTION void advance(std::int64_t elements) { data += elements; }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index, Value value) const {
    data[index] = rounded<Real>(value);
  }
};

/// Stores values in any dtype that their transform serves.
struct StoreInDType {
  void* data;
  DType dtype;
  std::int64_t origin = 0;

  KOKKOS_FUNCTION void advance(std::int64_t elements) { origin += elements; }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index, Value value) const {
    index += origin;
    if constexpr (std::is_integral_v<Value>) {
      store_as(dtype, data, index, static_cast<std::int64_t>(value));
    } else if constexpr (std::is_same_v<Value, double>) {
      static_cast<double*>(data)[index] = value;
    } else if (dtype == DType::float32) {
      static_cast<float*>(data)[index] = value;
    } else {
      static_cast<std::uint16_t*>(data)[index] =
          dtype == DType::bfloat16 ? rounded<BFloat16>(value).bits : rounded<Float16>(value).bits;
    }
  }
};

}  // namespace kindling::detail
