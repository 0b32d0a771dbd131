// The types of elements, and the C++ types that stand for them.

#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <kindling/core/float16.hpp>
#include <string_view>
#include <type_traits>

namespace kindling {

/// The type of a tensor's elements. Each is also a constant of this namespace.
enum class DType : std::uint8_t {
  bool_,
  uint8,
  uint16,
  uint32,
  uint64,
  int8,
  int16,
  int32,
  int64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128
};

inline constexpr DType bool_ = DType::bool_;
inline constexpr DType uint8 = DType::uint8;
inline constexpr DType uint16 = DType::uint16;
inline constexpr DType uint32 = DType::uint32;
inline constexpr DType uint64 = DType::uint64;
inline constexpr DType int8 = DType::int8;
inline constexpr DType int16 = DType::int16;
inline constexpr DType int32 = DType::int32;
inline constexpr DType int64 = DType::int64;
inline constexpr DType float16 = DType::float16;
inline constexpr DType bfloat16 = DType::bfloat16;
inline constexpr DType float32 = DType::float32;
inline constexpr DType float64 = DType::float64;
inline constexpr DType complex64 = DType::complex64;
inline constexpr DType complex128 = DType::complex128;

/// In the order of the enumeration.
inline constexpr DType all_dtypes[] = {bool_,    uint8,   uint16,  uint32,    uint64,
                                       int8,     int16,   int32,   int64,     float16,
                                       bfloat16, float32, float64, complex64, complex128};

/// Signed or unsigned, but not bool.
constexpr bool is_integer(DType dtype) { return dtype >= uint8 && dtype <= int64; }
/// uint8 to uint64.
constexpr bool is_unsigned(DType dtype) { return dtype >= uint8 && dtype <= uint64; }
/// Real, not complex.
constexpr bool is_floating_point(DType dtype) { return dtype >= float16 && dtype <= float64; }
/// complex64 or complex128.
constexpr bool is_complex(DType dtype) { return dtype >= complex64; }

/// The dtype of one part of a complex number; any other dtype is its own.
constexpr DType real_dtype(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == complex64 ? float32 : float64;
}

/// In bytes.
constexpr std::int64_t element_size(DType dtype) {
  constexpr std::int64_t bytes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
  return bytes[static_cast<int>(dtype)];
}

/// PyTorch's name, without "torch.".
std::string_view name(DType dtype);
/// Prints that name.
std::ostream& operator<<(std::ostream& out, DType dtype);

/// Accepts any letter case, a "torch." prefix, and aliases such as "double", "half" and "bf16".
DType parse_dtype(std::string_view text);

/// The dtype of an operation between tensors of these two, by PyTorch's rules.
DType promote_types(DType first, DType second);

/// What a factory of reals gives unless it is told: at first, float32.
DType get_default_dtype();
/// For all threads. It must be a floating-point dtype.
void set_default_dtype(DType dtype);

namespace detail {

/// Matches std::complex and Kokkos::complex.
template <class T>
concept ComplexNumber = requires(const T& value) {
  typename T::value_type;
  value.real();
  value.imag();
};

template <class T>
constexpr DType find_dtype() {
  if constexpr (std::same_as<T, bool>) {
    return bool_;
  } else if constexpr (std::integral<T>) {
    constexpr int width = (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4);
    return static_cast<DType>(static_cast<int>(std::is_signed_v<T> ? int8 : uint8) + width);
  } else if constexpr (ComplexNumber<T>) {
    return sizeof(T) == 8 ? complex64 : complex128;
  } else if constexpr (std::same_as<T, Float16>) {
    return float16;
  } else if constexpr (std::same_as<T, BFloat16>) {
    return bfloat16;
  } else {
    static_assert(std::same_as<T, float> || std::same_as<T, double>,
                  "kindling: this C++ type has no dtype");
    return sizeof(T) == 4 ? float32 : float64;
  }
}

}  // namespace detail

/// The dtype of a C++ type.
template <class T>
inline constexpr DType dtype_of = detail::find_dtype<std::remove_cv_t<T>>();

}  // namespace kindling
