// matmul's shapes, batches and gradient rules.

#include <kindling/factories/factories.hpp>
#include <span>

#include "backend/profiling.hpp"
#include "base/fail.hpp"
#include "ops/blas.hpp"
#include "ops/promotion.hpp"
#include "ops/recording.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling {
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
