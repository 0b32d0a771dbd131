#include "ops/blas.hpp"

#include <KokkosBlas1_dot.hpp>
#include <KokkosBlas2_gemv.hpp>
#include <KokkosBlas3_gemm.hpp>

#include "core/spaces.hpp"

namespace kindling::detail {
namespace {

/// A matrix as row-major memory, and whether that memory holds its transpose.
struct Stored {
  Tensor rows;
  bool transposed;

  explicit Stored(const Tensor& matrix)
      : transposed(!matrix.is_contiguous() && matrix.transpose(0, 1).is_contiguous()) {
    rows = transposed ? matrix.transpose(0, 1) : matrix.contiguous();
  }
  const char* mode() const { return transposed ? "T" : "N"; }
};

template <class T, class Exec>
void multiply(const Exec& exec, const Tensor& result, const Tensor& a, const Tensor& b) {
  const auto matrix = [](const Tensor& t) {
    return Borrowed<const T**, Exec>(t.data<T>(), t.size(0), t.size(1));
  };
  const auto vector = [](const Tensor& t) {
    return Borrowed<const T*, Exec>(t.data<T>(), t.numel());
  };
  const Stored left(a);
  const Stored right(b);
  const Borrowed<T*, Exec> flat(result.data<T>(), result.numel());
  if (result.numel() == 1) {
    KokkosBlas::dot(exec, Borrowed<T, Exec>(flat.data()), vector(left.rows), vector(right.rows));
  } else if (result.size(1) == 1) {
    KokkosBlas::gemv(exec, left.mode(), T{1}, matrix(left.rows), vector(right.rows), T{0}, flat);
  } else if (result.size(0) == 1) {
    KokkosBlas::gemv(exec, right.transposed ? "N" : "T", T{1}, matrix(right.rows),
                     vector(left.rows), T{0}, flat);
  } else {
    KokkosBlas::gemm(exec, left.mode(), right.mode(), T{1}, matrix(left.rows), matrix(right.rows),
                     T{0}, Borrowed<T**, Exec>(flat.data(), result.size(0), result.size(1)));
  }
}

}  // namespace

void dense_product(const Tensor& result, const Tensor& a, const Tensor& b) {
  visit_space(executor_for(result.device()), [&](const auto& exec) {
    if (result.dtype() == float32) return multiply<float>(exec, result, a, b);
    multiply<double>(exec, result, a, b);
  });
}

}  // namespace kindling::detail
