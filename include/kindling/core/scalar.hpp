// A number of any kind, as an argument or a result.

#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <kindling/core/dtype.hpp>
#include <variant>

namespace kindling {
namespace detail {

/// Keeps a subnormal, even where the caller's floating-point mode would take it for zero.
double widen(float value);
template <class Other>
double widen(Other value) {
  return static_cast<double>(value);
}

}  // namespace detail

/// A number argument that remembers, as Python does, whether it is a bool, integer, real or
/// complex.
class Scalar {
 public:
  /// Holds std::uint64_t only for values above the largest std::int64_t.
  using Value = std::variant<bool, std::int64_t, std::uint64_t, double, std::complex<double>>;

  Scalar() = default;
  template <std::integral T>
  Scalar(T value) {
    if constexpr (std::same_as<T, bool>) {
      value_ = value;
    } else if (std::is_signed_v<T> || static_cast<std::uint64_t>(value) >> 63 == 0) {
      value_ = static_cast<std::int64_t>(value);
    } else {
      value_ = static_cast<std::uint64_t>(value);
    }
  }
  template <std::floating_point T>
  Scalar(T value) : value_(detail::widen(value)) {}
  Scalar(Float16 value) : Scalar(static_cast<float>(value)) {}
  Scalar(BFloat16 value) : Scalar(static_cast<float>(value)) {}
  template <detail::ComplexNumber T>
  Scalar(const T& value)
      : value_(std::complex<double>(detail::widen(value.real()), detail::widen(value.imag()))) {}

  Scalar(const Scalar&) = default;
  /// Not to a temporary: `x.at({0}) = 5` would change nothing.
  Scalar& operator=(const Scalar&) & = default;

  /// For std::visit and std::get.
  const Value& value() const { return value_; }
  /// Whether it is true or false.
  bool is_bool() const { return std::holds_alternative<bool>(value_); }
  /// Whether it is a real, even a whole one.
  bool is_floating_point() const { return std::holds_alternative<double>(value_); }
  /// Whether it is complex, even with no imaginary part.
  bool is_complex() const { return std::holds_alternative<std::complex<double>>(value_); }
  /// True for a bool as well.
  bool is_integral() const { return !is_floating_point() && !is_complex(); }

  /// The value as a T. Throws if it is outside T's range.
  template <class T>
  T to() const {
    T result;
    store_checked(dtype_of<T>, &result);
    return result;
  }

  /// Equal only if the kinds are too.
  bool operator==(const Scalar&) const = default;

 private:
  void store_checked(DType dtype, void* element) const;

  Value value_ = std::int64_t{0};
};

/// Prints the shortest text that reads back as the same value and kind.
std::ostream& operator<<(std::ostream& out, const Scalar& scalar);

}  // namespace kindling
