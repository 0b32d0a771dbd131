// Products of a sparse matrix and vectors.

#include "backend/spaces.hpp"
#include "base/float_mode.hpp"
#include "ops/blas.hpp"

#ifdef KINDLING_HAS_KOKKOS_SPARSE
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>
#endif

namespace kindling::detail {
namespace {

#ifdef KINDLING_HAS_KOKKOS_SPARSE

template <class T>
void multiply_by_library(const Tensor& result, const Tensor& matrix, bool transposed,
                         const Tensor& vectors) {
  const StandardFloatMode float_mode;
  visit_space(executor_for(result.device()), [&](const auto& exec) {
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
  launch(executor_for(result.device()), "kindling::spmv",
         transposed ? vectors.size(0) : result.numel(), matrix.nbytes() * vectors.size(0),
         RowProducts<T>{result.data<T>(), vectors.data<T>(),
                        matrix.crow_indices().data<std::int64_t>(),
                        matrix.col_indices().data<std::int64_t>(), matrix.values().data<T>(),
                        matrix.size(0), matrix.size(1), transposed});
}

}  // namespace

void sparse_product(const Tensor& result, const Tensor& matrix, bool transposed,
                    const Tensor& vectors) {
  if (result.dtype() == float32) return multiply_sparse<float>(result, matrix, transposed, vectors);
  multiply_sparse<double>(result, matrix, transposed, vectors);
}

}  // namespace kindling::detail
