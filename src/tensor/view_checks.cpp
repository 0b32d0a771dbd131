// The checks behind as_view in <kindling/kokkos.hpp>.

#include <kindling/core/view_checks.hpp>

#include "base/fail.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::detail {

void require_viewable(const Tensor& tensor, DType dtype, std::size_t rank, Device device) {
  require_strided("as_view", tensor);
  if (tensor.dtype() != dtype || tensor.sizes().size() != rank) {
    fail("as_view", "the View is ", dtype, " of rank ", rank, ", but the tensor is ",
         tensor.dtype(), " of size ", tensor.sizes());
  }
  if (tensor.device() != device && !tensor.is_pinned()) {
    fail("as_view", "the View is on ", device, ", but the tensor is on ", tensor.device());
  }
}

void require_same_elements(const Tensor& tensor, const Memory& view) {
  if (!same_addressing(tensor.sizes(), tensor.strides(), view.strides)) {
    fail("as_view", "that layout has strides ", view.strides, ", but the tensor has ",
         tensor.strides(), "; name no layout to get LayoutStride");
  }
}

}  // namespace kindling::detail
