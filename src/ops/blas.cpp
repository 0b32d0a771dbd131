// Dense products through Kokkos Kernels.

#include "ops/blas.hpp"

#include <KokkosBlas1_dot.hpp>
#include <KokkosBlas2_gemv.hpp>
#include <KokkosBlas3_gemm.hpp>

#include "backend/spaces.hpp"
#include "base/float_mode.hpp"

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

/// For a call from inside a parallel region, where Kokkos Kernels cannot be used.
template <class T>
void multiply_on_this_thread(const Tensor& result, const Tensor& a, const Tensor& b) {
  const Tensor left = a.contiguous();
  const Tensor right = b.contiguous();
  const std::int64_t terms = right.size(0);
  const std::int64_t width = right.size(1);
  for (std::int64_t term = 0; term < left.numel(); ++term) {
    const T factor = left.data<T>()[term];
    const T* row = right.data<T>() + term % terms * width;
    T* sums = result.data<T>() + term / terms * width;
    for (std::int64_t j = 0; j < width; ++j) sums[j] += factor * row[j];
  }
}

}  // namespace

void dense_product(const Tensor& result, const Tensor& a, const Tensor& b) {
  const StandardFloatMode float_mode;
  if (result.device().is_cpu() && is_inside_parallel_region()) {
    if (result.dtype() == float32) return multiply_on_this_thread<float>(result, a, b);
    return multiply_on_this_thread<double>(result, a, b);
  }
  visit_space(executor_for(result.device()), [&](const auto& exec) {
    if (result.dtype() == float32) return multiply<float>(exec, result, a, b);
    multiply<double>(exec, result, a, b);
  });
}

}  // namespace kindling::detail
