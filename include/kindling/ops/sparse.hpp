// Sparse tensors from their parts.

#pragma once

#include <kindling/tensor/tensor.hpp>

namespace kindling {

/// A sparse_csr matrix from copies of its parts, whose indices are checked.
Tensor sparse_csr_tensor(const Tensor& crow_indices, const Tensor& col_indices,
                         const Tensor& values, const Shape& size);

/// A sparse_coo tensor from copies of its parts. Values at a repeated index add up.
Tensor sparse_coo_tensor(const Tensor& indices, const Tensor& values, const Shape& size);

}  // namespace kindling
