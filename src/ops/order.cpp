// The pointwise functions that compare.

#include "ops/order.hpp"

#include <kindling/ops/comparisons.hpp>

#include "ops/map.hpp"

namespace kindling {
namespace {

template <class T>
KOKKOS_FUNCTION auto with_sign(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::int64_t>(x);
  } else {
    return x;
  }
}

template <class T>
KOKKOS_FUNCTION bool is_nan(T x) {
  if constexpr (std::is_integral_v<T>) {
    return false;
  } else {
    return Kokkos::isnan(x);
  }
}

}  // namespace

KINDLING_POINTWISE(Equal, true, true, T(a == b))
KINDLING_POINTWISE(Unequal, true, true, T(a != b))
KINDLING_POINTWISE(Below, true, false, with_sign(a) < with_sign(b))
KINDLING_POINTWISE(AtMost, true, false, with_sign(a) <= with_sign(b))
KINDLING_POINTWISE(Lesser, true, false, with_sign(b) < with_sign(a) || is_nan(b) ? b : a)
KINDLING_POINTWISE(Greater, true, false, with_sign(a) < with_sign(b) || is_nan(b) ? b : a)

namespace {

/// Adding it maps uint64's order to int64's, which is the kernels', and back.
constexpr std::uint64_t top_bit = std::uint64_t{1} << 63;

/// A number is first rounded to the common dtype, so that a float16 0.1 equals 0.1.
detail::Promoted comparable(std::string_view function, const Operand& a, const Operand& b) {
  detail::Promoted in = detail::promote(function, a, b);
  for (Tensor* side : {&in.a, &in.b}) {
    if (is_floating_point(real_dtype(in.dtype))) *side = side->detach().to(in.dtype);
    if (in.dtype == uint64) *side = side->to(uint64) + top_bit;
  }
  return in;
}

template <class Function>
Tensor compare(std::string_view function, const Operand& a, const Operand& b) {
  return detail::map<Function>(function, comparable(function, a, b), bool_);
}

}  // namespace

Tensor eq(const Operand& a, const Operand& b) { return compare<Equal>("eq", a, b); }
Tensor ne(const Operand& a, const Operand& b) { return compare<Unequal>("ne", a, b); }
Tensor lt(const Operand& a, const Operand& b) { return compare<Below>("lt", a, b); }
Tensor le(const Operand& a, const Operand& b) { return compare<AtMost>("le", a, b); }
Tensor gt(const Operand& a, const Operand& b) { return compare<Below>("gt", b, a); }
Tensor ge(const Operand& a, const Operand& b) { return compare<AtMost>("ge", b, a); }

Tensor detail::extreme_of(std::string_view function, Extreme which, const Tensor& a,
                          const Tensor& b) {
  const Promoted in = comparable(function, a, b);
  const Tensor result =
      which == Extreme::least ? map<Lesser>(function, in) : map<Greater>(function, in);
  return in.dtype == uint64 ? result + top_bit : result;
}

}  // namespace kindling
