// Each operation: its function of one or two elements, then its gradient rule.

#include <kindling/ops/ops.hpp>

#include "ops/graph.hpp"
#include "ops/map.hpp"

#define KINDLING_FLOAT_RUN(Name, function)                                                        \
  template <>                                                                                     \
  void detail::apply_to_run<Name>(float* out, const float* a, const float*, std::int64_t count) { \
    apply_to_floats(Elementary::function, out, a, count);                                         \
  }

namespace kindling {
namespace {

using detail::is_negative;
using detail::map;
using detail::promote;
using detail::Promoted;
using detail::record;
using detail::unchanged;

template <class T>
KOKKOS_FUNCTION T magnitude(const T& x) {
  if constexpr (std::is_integral_v<T>) {
    return is_negative(x) ? T{0} - x : x;
  } else {
    return T(Kokkos::abs(x));
  }
}

template <class T>
KOKKOS_FUNCTION T power(T base, T exponent) {
  if constexpr (std::is_integral_v<T>) {
    if (is_negative(exponent) && base != 1 && base != T{0} - 1) return 0;
    T result = 1;
    for (; exponent != 0; exponent >>= 1, base *= base) result *= (exponent & 1) != 0 ? base : 1;
    return result;
  } else {
    return exponent == T(2) ? base * base : Kokkos::pow(base, exponent);
  }
}

void refuse_bool(std::string_view function, const Operand& operand) {
  const Tensor* tensor = operand.tensor();
  if (tensor != nullptr ? tensor->dtype() == bool_ : operand.number().is_bool()) {
    detail::fail(function, "not defined for bool");
  }
}

}  // namespace

KINDLING_POINTWISE(Add, true, true, a + b)
Tensor add(const Operand& a, const Operand& b) {
  const Promoted in = promote("add", a, b);
  return record(map<Add>("add", in), "AddBackward0", {{in.a, unchanged}, {in.b, unchanged}});
}

KINDLING_POINTWISE(Sub, true, true, a - b)
Tensor sub(const Operand& a, const Operand& b) {
  const Promoted in = promote("sub", a, b);
  refuse_bool("sub", a);
  refuse_bool("sub", b);
  return record(map<Sub>("sub", in), "SubBackward0", {{in.a, unchanged}, {in.b, neg}});
}

KINDLING_POINTWISE(Mul, true, true, (a * b))
Tensor mul(const Operand& a, const Operand& b) {
  const Promoted in = promote("mul", a, b);
  return record(map<Mul>("mul", in), "MulBackward0",
                {{in.a, [y = in.b.detach()](const Tensor& g) { return g * y; }, {in.b}},
                 {in.b, [x = in.a.detach()](const Tensor& g) { return g * x; }, {in.a}}});
}

KINDLING_POINTWISE(Div, false, true, a / b)
Tensor div(const Operand& a, const Operand& b) {
  const Promoted in = promote("div", a, b, true);
  const Tensor x = in.a.detach();
  const Tensor y = in.b.detach();
  return record(map<Div>("div", in), "DivBackward0",
                {{in.a, [y](const Tensor& g) { return g / y; }, {y}},
                 {in.b, [x, y](const Tensor& g) { return -g * (x / y / y); }, {x, y}}});
}

void detail::update_directly(Update update, const Tensor& x, const Promoted& operands) {
  if (update == Update::add) map_into<Add>(x, operands);
  if (update == Update::sub) map_into<Sub>(x, operands);
  if (update == Update::mul) map_into<Mul>(x, operands);
  if (update == Update::div) map_into<Div>(x, operands);
}

KINDLING_POINTWISE(Pow, true, true, power(a, b))
KINDLING_POINTWISE(Square, true, false, (a * a))
KINDLING_POINTWISE(PowByBase, false, false, b == 0 ? 0 : b * power(a, b - 1))
KINDLING_POINTWISE(PowByExponent, false, false, a == 0 && b >= 0 ? 0 : power(a, b) * Kokkos::log(a))
Tensor pow(const Operand& base, const Operand& exponent) {
  const Promoted in = promote("pow", base, exponent);
  if (is_integer(in.dtype) && exponent.tensor() == nullptr && exponent.number().to<double>() < 0) {
    detail::fail("pow", "integers have no negative power, got exponent ", exponent.number());
  }
  const Promoted saved{in.a.detach(), in.b.detach(), in.dtype, in.device};
  const bool squares =
      exponent.tensor() == nullptr && !is_complex(in.dtype) && exponent.number().to<double>() == 2;
  return record(
      squares ? map<Square>("pow", in) : map<Pow>("pow", in),
      exponent.tensor() == nullptr ? "PowBackward0" : "PowBackward1",
      {{in.a, [saved](const Tensor& g) { return g * map<PowByBase>("pow", saved); }, {in.a, in.b}},
       {in.b,
        [saved](const Tensor& g) { return g * map<PowByExponent>("pow", saved); },
        {in.a, in.b}}});
}
Tensor Tensor::pow(const Scalar& exponent) const { return kindling::pow(*this, exponent); }

KINDLING_POINTWISE(Neg, true, true, -a)
Tensor Tensor::neg() const {
  refuse_bool("neg", *this);
  return record(map<Neg>("neg", promote("neg", *this, *this)), "NegBackward0",
                {{*this, kindling::neg}});
}

KINDLING_POINTWISE(Exp, false, true, Kokkos::exp(a))
KINDLING_FLOAT_RUN(Exp, exp)
Tensor Tensor::exp() const {
  const Tensor y = map<Exp>("exp", promote("exp", *this, *this, true));
  return record(y.detach(), "ExpBackward0", {{*this, [y](const Tensor& g) { return g * y; }, {y}}});
}

KINDLING_POINTWISE(Log, false, true, Kokkos::log(a))
KINDLING_FLOAT_RUN(Log, log)
Tensor Tensor::log() const {
  return record(map<Log>("log", promote("log", *this, *this, true)), "LogBackward0",
                {{*this, [x = detach()](const Tensor& g) { return g / x; }, {*this}}});
}

KINDLING_POINTWISE(Sqrt, false, true, Kokkos::sqrt(a))
Tensor Tensor::sqrt() const {
  const Tensor y = map<Sqrt>("sqrt", promote("sqrt", *this, *this, true));
  return record(y.detach(), "SqrtBackward0",
                {{*this, [y](const Tensor& g) { return g / (2 * y); }, {y}}});
}

KINDLING_POINTWISE(Tanh, false, true, Kokkos::tanh(a))
KINDLING_FLOAT_RUN(Tanh, tanh)
Tensor Tensor::tanh() const {
  const Tensor y = map<Tanh>("tanh", promote("tanh", *this, *this, true));
  return record(y.detach(), "TanhBackward0",
                {{*this, [y](const Tensor& g) { return g * (1 - y * y); }, {y}}});
}

KINDLING_POINTWISE(Relu, true, false, is_negative(a) ? 0 : a)
KINDLING_POINTWISE(WherePositive, false, false, b <= 0 ? 0 : a)
Tensor Tensor::relu() const {
  refuse_bool("relu", *this);
  if (is_unsigned(dtype())) return clone();
  const Tensor y = map<Relu>("relu", promote("relu", *this, *this));
  const auto rule = [y](const Tensor& g) {
    return map<WherePositive>("relu", promote("relu", g, y));
  };
  return record(y.detach(), "ReluBackward0", {{*this, rule, {y}}});
}

KINDLING_POINTWISE(Abs, true, true, magnitude(a))
KINDLING_POINTWISE(Sign, false, false, T((a > 0) - (a < 0)))
Tensor Tensor::abs() const {
  refuse_bool("abs", *this);
  if (is_unsigned(dtype())) return clone();
  const auto rule = [x = detach()](const Tensor& g) {
    return g * map<Sign>("abs", promote("abs", x, x));
  };
  return record(map<Abs>("abs", promote("abs", *this, *this), real_dtype(dtype())), "AbsBackward0",
                {{*this, rule, {*this}}});
}

}  // namespace kindling
