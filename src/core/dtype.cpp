// Names and promotes dtypes, and converts and rounds elements.

#include "core/dtype.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <kindling/core/dtype.hpp>
#include <limits>

#include "core/error.hpp"
#include "core/float_mode.hpp"
#include "core/text.hpp"

namespace kindling {
namespace {

thread_local std::optional<DType> own_default_dtype;

constexpr std::string_view dtype_names[] = {
    "bool",  "uint8",   "uint16",   "uint32",  "uint64",  "int8",      "int16",     "int32",
    "int64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"};

constexpr std::pair<std::string_view, DType> aliases[] = {
    {"half", float16},  {"fp16", float16},     {"f16", float16},       {"bf16", bfloat16},
    {"float", float32}, {"fp32", float32},     {"f32", float32},       {"double", float64},
    {"fp64", float64},  {"f64", float64},      {"short", int16},       {"int", int32},
    {"long", int64},    {"cfloat", complex64}, {"cdouble", complex128}};

std::atomic<DType> default_dtype = float32;

}  // namespace

std::string_view name(DType dtype) { return dtype_names[static_cast<int>(dtype)]; }

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << name(dtype); }

DType parse_dtype(std::string_view text) {
  const std::string plain = detail::plain_name(text);
  for (const auto& [alias, dtype] : aliases) {
    if (alias == plain) return dtype;
  }
  return static_cast<DType>(detail::find_name("dtype", text, dtype_names));
}

DType promote_types(DType first, DType second) {
  // The dtypes are ordered by kind and then by width, so the later one wins, except in the cases
  // below.
  const DType low = std::min(first, second);
  const DType high = std::max(first, second);
  if (low == high) return high;
  if (high == complex64 && low == float64) return complex128;
  if (high == bfloat16 && low == float16) return float32;
  if (high == int8 && low == uint8) return int16;
  const auto is_wide_unsigned = [](DType dtype) { return is_unsigned(dtype) && dtype != uint8; };
  if ((is_wide_unsigned(low) || is_wide_unsigned(high)) && !is_floating_point(high)) {
    detail::fail("promote_types", "no dtype holds both ", first, " and ", second,
                 "; convert one with to()");
  }
  return high;
}

detail::DefaultDtypeScope::DefaultDtypeScope(DType dtype) : before_(own_default_dtype) {
  own_default_dtype = dtype;
}
detail::DefaultDtypeScope::~DefaultDtypeScope() { own_default_dtype = before_; }

DType get_default_dtype() { return own_default_dtype.value_or(default_dtype); }

void set_default_dtype(DType dtype) {
  if (!is_floating_point(dtype)) {
    detail::fail("set_default_dtype", "expected a floating-point dtype, got ", dtype);
  }
  default_dtype = dtype;
}

namespace detail {
namespace {

bool fits_integer(std::uint64_t magnitude, bool negative, DType dtype) {
  const std::int64_t bits = 8 * element_size(dtype) - (is_unsigned(dtype) ? 0 : 1);
  const std::uint64_t largest = ~std::uint64_t{0} >> (64 - bits);
  // PyTorch lets a negative integer wrap into an unsigned dtype.
  return magnitude - (negative && !is_unsigned(dtype) ? 1 : 0) <= largest;
}

bool fits(double value, DType dtype) {
  if (is_floating_point(dtype)) {
    return !std::isfinite(value) || std::abs(value) <= largest_finite(dtype);
  }
  const int bits = static_cast<int>(8 * element_size(dtype)) - (is_unsigned(dtype) ? 0 : 1);
  const double limit = std::ldexp(1.0, bits);
  return value >= (is_unsigned(dtype) ? 0 : -limit) && value <= limit - 1 && value < limit;
}

bool fits(const Scalar& scalar, DType dtype) {
  if (dtype == bool_) return true;
  if (scalar.is_integral() && is_integer(dtype)) {
    const std::uint64_t bits = cast_scalar(scalar, uint64).words[0];
    const bool negative = std::holds_alternative<std::int64_t>(scalar.value()) && bits >> 63 != 0;
    return fits_integer(negative ? 0 - bits : bits, negative, dtype);
  }
  const auto value = same_bits<ComplexParts<double>>(cast_scalar(scalar, complex128));
  const DType part = real_dtype(dtype);
  return fits(value.re, part) && (is_complex(dtype) ? fits(value.im, part) : value.im == 0);
}

}  // namespace

Scalar load_scalar(DType dtype, const void* element) {
  return visit_dtype(dtype, [&](auto value) -> Scalar {
    std::memcpy(&value, element, sizeof value);
    if constexpr (has_parts<decltype(value)>) {
      return std::complex(value.re, value.im);
    } else {
      return value;
    }
  });
}

double widen(float value) {
  return in_standard_mode([&] { return static_cast<double>(value); });
}

RawElement cast_scalar(const Scalar& scalar, DType dtype) {
  RawElement raw{};
  const auto store = [&](auto value) {
    visit_dtype(dtype, [&](auto element) {
      element = convert<decltype(element)>(value);
      std::memcpy(&raw, &element, sizeof element);
    });
  };
  const auto store_any = [&](auto value) {
    if constexpr (ComplexNumber<decltype(value)>) {
      store(ComplexParts<double>{value.real(), value.imag()});
    } else {
      store(value);
    }
  };
  in_standard_mode([&] { std::visit(store_any, scalar.value()); });
  return raw;
}

RawElement checked_cast(std::string_view function, const Scalar& scalar, DType dtype) {
  if (!in_standard_mode([&] { return fits(scalar, dtype); }))
    fail(function, "expected a value that ", dtype, " holds, got ", scalar);
  return cast_scalar(scalar, dtype);
}

double largest_finite(DType floating_dtype) {
  if (floating_dtype == float16) return 65504;
  if (floating_dtype == bfloat16) return 0x1.fep127;
  return floating_dtype == float32 ? 0x1.fffffep127 : std::numeric_limits<double>::max();
}

double least_positive(DType floating_dtype) {
  if (floating_dtype == float16) return 0x1p-24;
  if (floating_dtype == bfloat16) return 0x1p-133;
  return floating_dtype == float32 ? 0x1p-149 : 0x1p-1074;
}

int precision(DType floating_dtype) {
  if (floating_dtype == float16) return 11;
  if (floating_dtype == bfloat16) return 8;
  return floating_dtype == float32 ? 24 : 53;
}

double round_to(DType floating_dtype, double value) {
  const RawElement raw = cast_scalar(value, floating_dtype);
  return std::get<double>(load_scalar(floating_dtype, &raw).value());
}

double round_toward(DType floating_dtype, double value, Direction direction) {
  const double largest = largest_finite(floating_dtype);
  if (std::abs(value) >= largest) return std::copysign(largest, value);
  int least_exponent = floating_dtype == float16 ? -14 : -126;
  if (floating_dtype == float64) least_exponent = -1022;
  const int spacing = std::max(std::ilogb(value), least_exponent) - precision(floating_dtype) + 1;
  const double steps = std::ldexp(value, -spacing);
  return std::ldexp(direction == Direction::up ? std::ceil(steps) : std::floor(steps), spacing);
}

DType natural_dtype(const Scalar& value) {
  if (value.is_bool()) return bool_;
  if (value.is_integral()) return int64;
  if (!value.is_complex()) return get_default_dtype();
  return get_default_dtype() == float64 ? complex128 : complex64;
}

}  // namespace detail

void Scalar::store_checked(DType dtype, void* element) const {
  const detail::RawElement raw = detail::checked_cast("Scalar::to", *this, dtype);
  std::memcpy(element, &raw, element_size(dtype));
}

}  // namespace kindling
