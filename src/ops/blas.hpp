// Products of float32 or float64 tensors on one device, none of them empty. `result` is
// contiguous and starts as zeros.

#pragma once

#include <kindling/tensor/tensor.hpp>

namespace kindling::detail {

/// result = a b for matrices, through Kokkos Kernels' dot, gemv or gemm, whichever fits.
void dense_product(const Tensor& result, const Tensor& a, const Tensor& b);

/// Row i of result = the sparse_csr matrix (or its transpose) times row i of the contiguous
/// `vectors`.
void sparse_product(const Tensor& result, const Tensor& matrix, bool transposed,
                    const Tensor& vectors);

}  // namespace kindling::detail
