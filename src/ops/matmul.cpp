// Dense and sparse products through Kokkos Kernels, and their gradient rules.

#include <KokkosBlas1_dot.hpp>
#include <KokkosBlas2_gemv.hpp>
#include <KokkosBlas3_gemm.hpp>
#include <kindling/factories/factories.hpp>
#include <span>

#include "backend/launch.hpp"
#include "backend/runtime.hpp"
#include "core/error.hpp"
#include "core/float_mode.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"
#include "ops/graph.hpp"
#include "ops/operands.hpp"

#ifdef KINDLING_HAS_KOKKOS_SPARSE
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>
#endif

namespace kindling {
namespace detail {
namespace {

/// Kokkos Kernels chooses its code by a View's rank, layout and memory space.
template <class Data, class Exec>
using Borrowed =
    Kokkos::View<Data, Kokkos::LayoutRight, Kokkos::Device<Exec, typename Exec::memory_space>,
                 Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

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

/// result = a b, through dot, gemv or gemm. `result` is contiguous and starts as zeros.
void dense_product(const Tensor& result, const Tensor& a, const Tensor& b) {
  const StandardFloatMode float_mode;
  if (result.device().is_cpu() && is_inside_parallel_region()) {
    if (result.dtype() == float32) return multiply_on_this_thread<float>(result, a, b);
    return multiply_on_this_thread<double>(result, a, b);
  }
  visit_space(exec_space_for(result.device()), [&](const auto& exec) {
    if (result.dtype() == float32) return multiply<float>(exec, result, a, b);
    multiply<double>(exec, result, a, b);
  });
}

#ifdef KINDLING_HAS_KOKKOS_SPARSE

template <class T>
void multiply_by_library(const Tensor& result, const Tensor& matrix, bool transposed,
                         const Tensor& vectors) {
  const StandardFloatMode float_mode;
  visit_space(exec_space_for(result.device()), [&](const auto& exec) {
    using Exec = std::remove_cvref_t<decltype(exec)>;
    using Matrix =
        KokkosSparse::CrsMatrix<T, std::int64_t, Kokkos::Device<Exec, typename Exec::memory_space>,
                                Kokkos::MemoryTraits<Kokkos::Unmanaged>, std::size_t>;
    const std::int64_t nnz = matrix.nnz();
    const Matrix crs(
        "kindling::spmv::matrix", matrix.size(0), matrix.size(1), nnz,
        typename Matrix::values_type(matrix.values().template data<T>(), nnz),
        typename Matrix::row_map_type(static_cast<std::size_t*>(matrix.crow_indices().data_ptr()),
                                      matrix.size(0) + 1),
        typename Matrix::index_type(matrix.col_indices().template data<std::int64_t>(), nnz));
    for (std::int64_t i = 0; i < vectors.size(0); ++i) {
      KokkosSparse::spmv(exec, transposed ? "T" : "N", T{1}, crs,
                         Borrowed<const T*, Exec>(vectors[i].template data<T>(), vectors.size(1)),
                         T{0}, Borrowed<T*, Exec>(result[i].template data<T>(), result.size(1)));
    }
  });
}

#endif

/// For a call from inside a parallel region, and for a Kokkos Kernels whose sparse headers do not
/// compile against this Kokkos.
template <class T>
struct RowProducts {
  T* result;
  const T* vectors;
  const std::int64_t* row_starts;
  const std::int64_t* columns;
  const T* values;
  std::int64_t height;
  std::int64_t width;
  bool transposed;

  /// An item is one row for one vector or, where rows add into shared elements, a whole vector.
  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t vector = transposed ? item : item / height;
    const std::int64_t first = transposed ? 0 : item % height;
    for (std::int64_t row = first; row < (transposed ? height : first + 1); ++row) {
      for (std::int64_t k = row_starts[row]; k < row_starts[row + 1]; ++k) {
        const std::int64_t by_row = vector * height + row;
        const std::int64_t by_column = vector * width + columns[k];
        result[transposed ? by_column : by_row] +=
            values[k] * vectors[transposed ? by_row : by_column];
      }
    }
  }
};

template <class T>
void multiply_sparse(const Tensor& result, const Tensor& matrix, bool transposed,
                     const Tensor& vectors) {
#ifdef KINDLING_HAS_KOKKOS_SPARSE
  if (result.device().is_gpu() || !is_inside_parallel_region())
    return multiply_by_library<T>(result, matrix, transposed, vectors);
#endif
  parallel_for({"spmv"},
               {exec_space_for(result.device()), transposed ? vectors.size(0) : result.numel(),
                matrix.nbytes() * vectors.size(0)},
               RowProducts<T>{result.data<T>(), vectors.data<T>(),
                              matrix.crow_indices().data<std::int64_t>(),
                              matrix.col_indices().data<std::int64_t>(), matrix.values().data<T>(),
                              matrix.size(0), matrix.size(1), transposed});
}

/// Row i of `result` is the sparse_csr matrix, or its transpose, times row i of `vectors`.
void sparse_product(const Tensor& result, const Tensor& matrix, bool transposed,
                    const Tensor& vectors) {
  if (result.dtype() == float32) return multiply_sparse<float>(result, matrix, transposed, vectors);
  multiply_sparse<double>(result, matrix, transposed, vectors);
}

}  // namespace
}  // namespace detail

namespace {

using detail::fail;

Shape batch_of(const Tensor& matrices) {
  return std::span<const std::int64_t>(matrices.sizes().data(), matrices.sizes().size() - 2);
}

Shape extended(Shape sizes, const Shape& more) {
  for (const std::int64_t size : more) sizes.push_back(size);
  return sizes;
}

Tensor matrix_at(const Tensor& matrices, const Shape& batch, std::int64_t position) {
  const Shape sizes{matrices.size(-2), matrices.size(-1)};
  const Shape strides =
      detail::broadcast_strides(matrices.sizes(), matrices.strides(), extended(batch, sizes));
  return detail::alias(
      matrices, sizes, {matrices.stride(-2), matrices.stride(-1)},
      matrices.storage_offset() + detail::dot(detail::unravel(position, batch), strides));
}

/// Both have at least two dimensions.
Tensor dense_matmul(const Tensor& a, const Tensor& b) {
  const DType working = detail::working_dtype_of(a.dtype());
  const Tensor x = a.detach().to(working);
  const Tensor y = b.detach().to(working);
  const Shape batch = detail::broadcast_sizes("matmul", batch_of(a), batch_of(b));
  const Tensor result =
      zeros(extended(batch, {a.size(-2), b.size(-1)}), {.dtype = working, .device = a.device()});
  const bool has_terms = result.numel() > 0 && a.size(-1) > 0 && !a.device().is_meta();
  for (std::int64_t i = 0; has_terms && i < detail::product(batch); ++i) {
    detail::dense_product(matrix_at(result, batch, i), matrix_at(x, batch, i),
                          matrix_at(y, batch, i));
  }
  return detail::record(
      result.to(a.dtype()), "MmBackward0",
      {{a,
        [y](const Tensor& g) { return dense_matmul(g.to(y.dtype()), y.transpose(-1, -2)); },
        {b}},
       {b,
        [x](const Tensor& g) { return dense_matmul(x.transpose(-1, -2), g.to(x.dtype())); },
        {a}}});
}

Tensor sparse_matmul(const Tensor& a, bool transposed, const Tensor& b) {
  const DType working = detail::working_dtype_of(a.dtype());
  const Tensor matrix = a.detach().to(working);
  const Tensor result =
      zeros({b.size(1), a.size(transposed ? 1 : 0)}, {.dtype = working, .device = a.device()});
  if (result.numel() > 0 && a.nnz() > 0 && !a.device().is_meta()) {
    detail::sparse_product(result, matrix, transposed,
                           b.detach().to(working).transpose(0, 1).contiguous());
  }
  // The recorder refuses a sparse matrix that requires grad.
  return detail::record(
      result.transpose(0, 1).contiguous().to(b.dtype()).detach(), "MmBackward0",
      {{a, {}},
       {b,
        [matrix, transposed](const Tensor& g) { return sparse_matmul(matrix, !transposed, g); },
        {a}}});
}

void check_operands(const Tensor& a, const Tensor& b) {
  detail::require_strided("matmul", b);
  if (a.layout() != sparse_csr) detail::require_strided("matmul", a);
  if (a.dtype() != b.dtype() || !is_floating_point(a.dtype())) {
    fail("matmul", "expected one real floating-point dtype, got ", a.dtype(), " and ", b.dtype());
  }
  if (a.device() != b.device()) {
    fail("matmul", "expected tensors on one device, got ", a.device(), " and ", b.device());
  }
  if (a.dim() == 0 || b.dim() == 0 || a.size(-1) != b.size(b.dim() == 1 ? 0 : -2)) {
    fail("matmul", "sizes ", a.sizes(), " and ", b.sizes(), " cannot be multiplied");
  }
  if (a.layout() == sparse_csr && (a.dim() > 2 || b.dim() > 2)) {
    fail("matmul", "a sparse product takes no batches, got sizes ", a.sizes(), " and ", b.sizes());
  }
}

}  // namespace

Tensor Tensor::matmul(const Tensor& other) const {
  const detail::Region region("matmul");
  check_operands(*this, other);
  // A vector takes part as a matrix of one row or column, which the result then loses.
  const Tensor a = dim() == 1 ? reshape({1, numel()}) : *this;
  const Tensor b = other.dim() == 1 ? other.reshape({other.numel(), 1}) : other;
  Tensor result = layout() == sparse_csr ? sparse_matmul(a, false, b) : dense_matmul(a, b);
  if (dim() == 1) result = result.select(-2, 0);
  return other.dim() == 1 ? result.select(-1, 0) : result;
}

}  // namespace kindling
