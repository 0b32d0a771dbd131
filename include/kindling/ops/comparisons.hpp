// Comparisons, which broadcast and promote as the other operations do.

#pragma once

#include <kindling/ops/ops.hpp>

namespace kindling {

/// a == b for each element, as bools.
Tensor eq(const Operand& a, const Operand& b);
/// a != b for each element, as bools.
Tensor ne(const Operand& a, const Operand& b);
/// a < b for each element, as bools.
Tensor lt(const Operand& a, const Operand& b);
/// a <= b for each element, as bools.
Tensor le(const Operand& a, const Operand& b);
/// a > b for each element, as bools.
Tensor gt(const Operand& a, const Operand& b);
/// a >= b for each element, as bools.
Tensor ge(const Operand& a, const Operand& b);

/// Whether they have the same size, and equal elements.
bool equal(const Tensor& a, const Tensor& b);

/// The keywords of allclose.
struct Tolerance {
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = false;
};

/// Whether |a - b| <= atol + rtol |b| for every element, of tensors of one dtype.
bool allclose(const Tensor& a, const Tensor& b, const Tolerance& tolerance = {});

/// eq(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator==(const A& a, const B& b) {
  return kindling::eq(a, b);
}

/// ne(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator!=(const A& a, const B& b) {
  return kindling::ne(a, b);
}

/// lt(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator<(const A& a, const B& b) {
  return kindling::lt(a, b);
}

/// le(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator<=(const A& a, const B& b) {
  return kindling::le(a, b);
}

/// gt(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator>(const A& a, const B& b) {
  return kindling::gt(a, b);
}

/// ge(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator>=(const A& a, const B& b) {
  return kindling::ge(a, b);
}

}  // namespace kindling
