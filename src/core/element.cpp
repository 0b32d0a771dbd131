#include "core/element.hpp"

#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/fail.hpp"

namespace kindling {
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

std::string shortest_text(double value) {
  if (std::isnan(value)) return "nan";
  char buffer[32];
  const std::string text(buffer, std::to_chars(buffer, std::end(buffer), value).ptr);
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

}  // namespace

Scalar load_scalar(DType dtype, const void* element) {
  return visit_dtype(dtype, [&](auto value) -> Scalar {
    std::memcpy(&value, element, sizeof value);
    if constexpr (has_parts<decltype(value)>) {
      return std::complex<double>(value.re, value.im);
    } else {
      return value;
    }
  });
}

RawElement cast_scalar(const Scalar& scalar, DType dtype) {
  RawElement raw{};
  const auto store = [&](auto value) {
    visit_dtype(dtype, [&](auto element) {
      element = convert<decltype(element)>(value);
      std::memcpy(&raw, &element, sizeof element);
    });
  };
  std::visit(
      [&](auto value) {
        if constexpr (ComplexNumber<decltype(value)>) {
          store(ComplexParts<double>{value.real(), value.imag()});
        } else {
          store(value);
        }
      },
      scalar.value());
  return raw;
}

RawElement checked_cast(std::string_view function, const Scalar& scalar, DType dtype) {
  if (!fits(scalar, dtype)) fail(function, "expected a value that ", dtype, " holds, got ", scalar);
  return cast_scalar(scalar, dtype);
}

double largest_finite(DType floating_dtype) {
  if (floating_dtype == float16) return 65504;
  if (floating_dtype == bfloat16) return 0x1.fep127;
  return floating_dtype == float32 ? 0x1.fffffep127 : std::numeric_limits<double>::max();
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

double round_toward(DType floating_dtype, double value, int direction) {
  const double largest = largest_finite(floating_dtype);
  if (std::abs(value) >= largest) return std::copysign(largest, value);
  int least_exponent = floating_dtype == float16 ? -14 : -126;
  if (floating_dtype == float64) least_exponent = -1022;
  const int spacing = std::max(std::ilogb(value), least_exponent) - precision(floating_dtype) + 1;
  const double steps = std::ldexp(value, -spacing);
  return std::ldexp(direction > 0 ? std::ceil(steps) : std::floor(steps), spacing);
}

}  // namespace detail

void Scalar::store_checked(DType dtype, void* element) const {
  const detail::RawElement raw = detail::checked_cast("Scalar::to", *this, dtype);
  std::memcpy(element, &raw, element_size(dtype));
}

std::ostream& operator<<(std::ostream& stream, const Scalar& scalar) {
  if (scalar.is_bool()) return stream << (scalar.to<bool>() ? "true" : "false");
  if (scalar.is_floating_point()) return stream << detail::shortest_text(scalar.to<double>());
  if (const auto* value = std::get_if<std::complex<double>>(&scalar.value())) {
    const std::string imaginary = detail::shortest_text(value->imag());
    return stream << detail::shortest_text(value->real()) << (imaginary[0] == '-' ? "" : "+")
                  << imaginary << 'j';
  }
  if (const auto* value = std::get_if<std::int64_t>(&scalar.value())) {
    return stream << std::to_string(*value);
  }
  return stream << std::to_string(scalar.to<std::uint64_t>());
}

}  // namespace kindling
