#pragma once

// Operations with PyTorch's broadcasting and type promotion, recorded for backward().

#include <kindling/core/tensor.hpp>
#include <variant>

namespace kindling {

/// One side of a binary operation: a tensor or a number.
class Operand {
 public:
  Operand(const Tensor& tensor) : value_(tensor) {}
  template <std::convertible_to<Scalar> T>
  Operand(const T& number) : value_(Scalar(number)) {}

  const Tensor* tensor() const { return std::get_if<Tensor>(&value_); }
  const Scalar& number() const { return std::get<Scalar>(value_); }

 private:
  std::variant<Tensor, Scalar> value_;
};

Tensor add(const Operand& a, const Operand& b);
Tensor sub(const Operand& a, const Operand& b);
Tensor mul(const Operand& a, const Operand& b);
/// True division: integers give the default dtype.
Tensor div(const Operand& a, const Operand& b);
Tensor pow(const Operand& base, const Operand& exponent);

inline Tensor neg(const Tensor& x) { return x.neg(); }
inline Tensor exp(const Tensor& x) { return x.exp(); }
inline Tensor log(const Tensor& x) { return x.log(); }
inline Tensor sqrt(const Tensor& x) { return x.sqrt(); }
inline Tensor tanh(const Tensor& x) { return x.tanh(); }
inline Tensor relu(const Tensor& x) { return x.relu(); }

/// Accumulated in double and in a fixed order, so the same on any number of threads.
inline Tensor sum(const Tensor& x, const ReduceOptions& options = {}) { return x.sum(options); }
inline Tensor mean(const Tensor& x, const ReduceOptions& options = {}) { return x.mean(options); }

/// Vectors, matrices and batches of them. `a` may also be a sparse_csr matrix.
inline Tensor matmul(const Tensor& a, const Tensor& b) { return a.matmul(b); }

namespace detail {
template <class A, class B>
concept Operands = (std::same_as<A, Tensor> || std::same_as<B, Tensor>) &&
                   std::convertible_to<A, Operand> && std::convertible_to<B, Operand>;
}

template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator+(const A& a, const B& b) {
  return add(a, b);
}

template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator-(const A& a, const B& b) {
  return sub(a, b);
}

template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator*(const A& a, const B& b) {
  return mul(a, b);
}

template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator/(const A& a, const B& b) {
  return kindling::div(a, b);
}

inline Tensor operator-(const Tensor& x) { return x.neg(); }
const Tensor& operator+=(const Tensor& x, const Operand& other);
const Tensor& operator-=(const Tensor& x, const Operand& other);
const Tensor& operator*=(const Tensor& x, const Operand& other);

}  // namespace kindling
