// Elements of any dtype: from a run-time dtype to a C++ type, conversions and rounding.

#pragma once

#include <cstddef>
#include <cstdint>
#include <kindling/core/dtype.hpp>
#include <kindling/core/scalar.hpp>
#include <optional>
#include <string_view>

namespace kindling::detail {

/// The layout of a complex element, usable in device code.
template <class Real>
struct ComplexParts {
  Real re;
  Real im;
};

template <class T>
inline constexpr bool has_parts = false;
template <class Real>
inline constexpr bool has_parts<ComplexParts<Real>> = true;

template <class T>
inline constexpr bool is_half = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

/// Calls visitor(T{}) with the dtype's C++ type.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
template <class Visitor>
KINDLING_HOST_DEVICE inline auto visit_dtype(DType dtype, const Visitor& visitor) {
  // clang-format off
  switch (dtype) {
    case DType::bool_: return visitor(bool{});
    case DType::uint8: return visitor(std::uint8_t{});
    case DType::uint16: return visitor(std::uint16_t{});
    case DType::uint32: return visitor(std::uint32_t{});
    case DType::uint64: return visitor(std::uint64_t{});
    case DType::int8: return visitor(std::int8_t{});
    case DType::int16: return visitor(std::int16_t{});
    case DType::int32: return visitor(std::int32_t{});
    case DType::int64: return visitor(std::int64_t{});
    case DType::float16: return visitor(Float16{});
    case DType::bfloat16: return visitor(BFloat16{});
    case DType::float32: return visitor(float{});
    case DType::float64: return visitor(double{});
    case DType::complex64: return visitor(ComplexParts<float>{});
    default: return visitor(ComplexParts<double>{});
  }
  // clang-format on
}

/// Any element, as bits. Smaller dtypes use the first bytes.
struct RawElement {
  std::uint64_t words[2];
};

/// Calls visitor(T{}) with a type of that many bytes, for code that only moves elements.
template <class Visitor>
void visit_width(std::int64_t bytes, const Visitor& visitor) {
  // clang-format off
  switch (bytes) {
    case 1: return visitor(std::uint8_t{});
    case 2: return visitor(std::uint16_t{});
    case 4: return visitor(std::uint32_t{});
    case 8: return visitor(std::uint64_t{});
    default: return visitor(RawElement{});
  }
  // clang-format on
}

/// A cast with one defined result on every device: integers wrap, reals are truncated.
template <class To, class From>
KINDLING_HOST_DEVICE inline To convert(From value) {
  if constexpr (is_half<From>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (has_parts<From> && has_parts<To>) {
    using Real = decltype(To::re);
    return {static_cast<Real>(value.re), static_cast<Real>(value.im)};
  } else if constexpr (has_parts<From> && std::is_same_v<To, bool>) {
    return value.re != 0 || value.im != 0;
  } else if constexpr (has_parts<From>) {
    return convert<To>(value.re);
  } else if constexpr (has_parts<To>) {
    return {static_cast<decltype(To::re)>(value), 0};
  } else if constexpr (is_half<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != 0;
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (value >= 0 && value < From{0x1p64})
      return static_cast<To>(static_cast<std::uint64_t>(value));
    const bool fits = value < 0 && value >= From{-0x1p63};
    return static_cast<To>(fits ? static_cast<std::int64_t>(value) : INT64_MIN);
  } else {
    return static_cast<To>(value);
  }
}

/// Converts `value` to the dtype and writes it as element `index` of `data`.
template <class From>
KINDLING_HOST_DEVICE inline void store_as(DType dtype, void* data, std::int64_t index, From value) {
  visit_dtype(dtype, [=](auto element) {
    using To = decltype(element);
    static_cast<To*>(data)[index] = convert<To>(value);
  });
}

Scalar load_scalar(DType dtype, const void* element);

/// The scalar in the dtype, wrapped or rounded to infinity if it is too large.
RawElement cast_scalar(const Scalar& scalar, DType dtype);

/// The scalar in the dtype. Throws where PyTorch reports an overflow.
RawElement checked_cast(std::string_view function, const Scalar& scalar, DType dtype);

double largest_finite(DType floating_dtype);
double least_positive(DType floating_dtype);
/// The number of significant bits, the hidden one included.
int precision(DType floating_dtype);
/// The nearest value that the dtype holds.
double round_to(DType floating_dtype, double value);
enum class Direction : std::uint8_t { down, up };
/// The dtype's nearest finite value at or beyond `value`.
double round_toward(DType floating_dtype, double value, Direction direction);

/// The dtype that PyTorch gives a Python number of this kind.
DType natural_dtype(const Scalar& value);

/// Sets the default dtype for this thread alone. kindling.torch uses it to follow PyTorch's
/// default.
class DefaultDtypeScope {
 public:
  explicit DefaultDtypeScope(DType dtype);
  DefaultDtypeScope(const DefaultDtypeScope&) = delete;
  DefaultDtypeScope& operator=(const DefaultDtypeScope&) = delete;
  ~DefaultDtypeScope();

 private:
  std::optional<DType> before_;
};

}  // namespace kindling::detail
