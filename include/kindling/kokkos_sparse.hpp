// sparse_csr tensors and KokkosSparse::CrsMatrix. Usable where KINDLING_HAS_KOKKOS_SPARSE is
// defined.

#pragma once

#if __cplusplus < 202002L
#error "Kindling needs C++20: compile with -std=c++20, or link its CMake target"
#else

#include <KokkosSparse_CrsMatrix.hpp>
#include <kindling/kokkos.hpp>
#include <utility>

namespace kindling {
namespace detail {

template <class View>
View view_copied_from(const std::string& label, const Tensor& values) {
  View view(Kokkos::view_alloc(label, Kokkos::WithoutInitializing), values.numel());
  from_view(view).copy_(values);
  return view;
}

}  // namespace detail

/// A copy of a sparse_csr matrix, with Matrix's scalar, ordinal and offset types and device.
template <class Matrix>
Matrix to_crs_matrix(const Tensor& tensor) {
  if (tensor.layout() != sparse_csr || tensor.dim() != 2) {
    throw Error("to_crs_matrix: expected one sparse_csr matrix, got a " +
                std::string(name(tensor.layout())) + " tensor of " + std::to_string(tensor.dim()) +
                " dimensions");
  }
  using Ordinal = typename Matrix::non_const_ordinal_type;
  using Offset = typename Matrix::non_const_size_type;
  const auto rows = Scalar(tensor.size(0)).to<Ordinal>();
  const auto columns = Scalar(tensor.size(1)).to<Ordinal>();
  const auto nnz = Scalar(tensor.nnz()).to<Offset>();
  return Matrix("kindling::crs", rows, columns, nnz,
                detail::view_copied_from<typename Matrix::values_type::non_const_type>(
                    "kindling::crs::values", tensor.values()),
                detail::view_copied_from<typename Matrix::row_map_type::non_const_type>(
                    "kindling::crs::row_map", tensor.crow_indices()),
                detail::view_copied_from<typename Matrix::index_type::non_const_type>(
                    "kindling::crs::entries", tensor.col_indices()));
}

/// A sparse_csr copy of the matrix, on its device.
template <class Matrix>
Tensor from_crs_matrix(const Matrix& matrix) {
  const Tensor values = from_view(matrix.values);
  const Shape size{matrix.numRows(), matrix.numCols()};
  if (matrix.numRows() == 0) {
    return zeros(size, {.dtype = values.dtype(), .layout = sparse_csr, .device = values.device()});
  }
  return sparse_csr_tensor(from_view(matrix.graph.row_map), from_view(matrix.graph.entries), values,
                           size);
}

}  // namespace kindling

#endif
